//! The few OpenCL calls that the commands need. They go to a loader by name, or to a
//! vendor's library through its dispatch table, as a loader's do. Nothing is released or closed, as
//! the process ends after one job, and a driver's threads outlive the last call.

#![expect(unsafe_code, reason = "it opens libraries and calls their C API")]

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::path::Path;
use std::ptr::{null, null_mut};

use serde::{Deserialize, Serialize};

type Handle = *mut c_void;
type Nothing = *const c_void;

const DEVICE_NOT_FOUND: i32 = -1;
const PLATFORM_NOT_FOUND: i32 = -1001;
const PLATFORM_VERSION: u32 = 0x901;
const PLATFORM_NAME: u32 = 0x902;
const DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
const DEVICE_TYPE: u32 = 0x1000;
const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
const DEVICE_NAME: u32 = 0x102b;
const DEVICE_VERSION: u32 = 0x102f;
const LOADER_VERSION: u32 = 2;
const LOADER_NAME: u32 = 3;
/// Room for a name or a version.
const TEXT: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.source().map_or_else(|| .0.to_string(), ToString::to_string))]
    Load(libloading::Error),
    #[error("the library lacks the function {0}")]
    Missing(&'static str),
    #[error("{0} failed with OpenCL error {1}")]
    Call(&'static str, i32),
    #[error("FerroCL offers no device")]
    NoDevice,
}

/// Calls a function, and leaves with its error if it has one. The types of the arguments spell its
/// signature; one that `creates` an object also takes `errcode_ret`.
macro_rules! call {
    (at $address:expr, ($($arg:expr => $ty:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "system" fn($($ty),*) -> $result;
        let address = $address;
        // SAFETY: each use has the signature of the OpenCL headers, and pointers that outlive it.
        unsafe { mem::transmute::<Nothing, Function>(address)($($arg),*) }
    }};
    ($functions:expr, $slot:literal $name:ident($($arg:expr => $ty:ty),*) -> $result:ty) => {
        call!(at $functions.find($slot, stringify!($name))?, ($($arg => $ty),*) -> $result)
    };
    ($functions:expr, $slot:literal $name:ident($($arg:expr => $ty:ty),*) creates) => {{
        let mut code = 0;
        let handle = call!($functions, $slot $name($($arg => $ty,)* &mut code => *mut i32) -> Handle);
        succeeded(stringify!($name), code).map(|()| handle)?
    }};
    ($functions:expr, $slot:literal $name:ident($($arg:expr => $ty:ty),*)) => {
        succeeded(stringify!($name), call!($functions, $slot $name($($arg => $ty),*) -> i32))?
    };
}

fn succeeded(function: &'static str, code: i32) -> Result<(), Error> {
    if code == 0 { Ok(()) } else { Err(Error::Call(function, code)) }
}

fn text(bytes: [u8; TEXT]) -> String {
    String::from_utf8_lossy(&bytes).trim_end_matches(['\0', ' ']).to_owned()
}

/// A loader, or a vendor's library.
#[derive(Clone, Copy)]
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn open(path: &Path) -> Result<Library, Error> {
        // SAFETY: the user trusts the library, as every OpenCL program of theirs opens it.
        let library = unsafe { libloading::Library::new(path) }.map_err(Error::Load)?;
        Ok(Library(Box::leak(Box::new(library))))
    }

    pub fn export(self, name: &'static str) -> Result<Nothing, Error> {
        // SAFETY: only the address is taken.
        unsafe { self.0.get::<Nothing>(name) }.map(|symbol| *symbol).or(Err(Error::Missing(name)))
    }

    fn extension(self, name: &'static str) -> Result<Nothing, Error> {
        let terminated = format!("{name}\0");
        let address = call!(at self.export("clGetExtensionFunctionAddress")?,
            (terminated.as_ptr() => *const u8) -> Nothing);
        if address.is_null() { Err(Error::Missing(name)) } else { Ok(address) }
    }

    /// A loader's name and version, if it tells them.
    pub fn loader_identity(self) -> [Option<String>; 2] {
        [LOADER_NAME, LOADER_VERSION].map(|query| {
            let mut bytes = [0; TEXT];
            let code = call!(at self.extension("clGetICDLoaderInfoOCLICD").ok()?, (query => u32,
                TEXT => usize, bytes.as_mut_ptr() => *mut u8, null() => Nothing) -> i32);
            (code == 0).then(|| text(bytes))
        })
    }

    pub fn loader_platforms(self) -> Result<Vec<Platform>, Error> {
        let handles = platforms("clGetPlatformIDs", self.export("clGetPlatformIDs")?)?;
        let functions = Functions::Exports(self);
        Ok(handles.into_iter().map(|handle| Platform { functions, handle }).collect())
    }

    pub fn vendor_platforms(self) -> Result<Vec<Platform>, Error> {
        const NAME: &str = "clIcdGetPlatformIDsKHR";
        let platform = |handle: Handle| {
            // SAFETY: a vendor's handles start with the address of its table.
            let table = unsafe { handle.cast::<*const Nothing>().read() };
            Platform { functions: Functions::Table(table), handle }
        };
        Ok(platforms(NAME, self.extension(NAME)?)?.into_iter().map(platform).collect())
    }
}

fn platforms(name: &'static str, function: Nothing) -> Result<Vec<Handle>, Error> {
    handles(
        name,
        PLATFORM_NOT_FOUND,
        |capacity, list, count| call!(at function, (capacity => u32, list => *mut Handle, count => *mut u32) -> i32),
    )
}

/// Asks a function how many handles there are, and then for those. With none, it gives `none`.
fn handles(
    name: &'static str,
    none: i32,
    get: impl Fn(u32, *mut Handle, *mut u32) -> i32,
) -> Result<Vec<Handle>, Error> {
    let mut count = 0;
    let code = get(0, null_mut(), &mut count);
    if code == none || (code, count) == (0, 0) {
        return Ok(Vec::new());
    }
    succeeded(name, code)?;
    let mut list = vec![null_mut(); count as usize];
    succeeded(name, get(count, list.as_mut_ptr(), null_mut())).map(|()| list)
}

#[derive(Clone, Copy)]
enum Functions {
    Exports(Library),
    Table(*const Nothing),
}

impl Functions {
    fn find(self, slot: usize, name: &'static str) -> Result<Nothing, Error> {
        match self {
            Functions::Exports(loader) => loader.export(name),
            // SAFETY: each use has its slot from `CL/cl_icd.h`, among those of OpenCL 1.0.
            Functions::Table(table) => Ok(unsafe { table.add(slot).read() }),
        }
    }
}

pub struct Platform {
    functions: Functions,
    handle: Handle,
}

/// What is said about a device.
#[derive(Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub version: String,
    pub compute_units: u32,
}

impl Platform {
    pub fn name(&self) -> Result<String, Error> {
        self.info(PLATFORM_NAME)
    }

    pub fn version(&self) -> Result<String, Error> {
        self.info(PLATFORM_VERSION)
    }

    pub fn devices(&self) -> Result<Vec<Device>, Error> {
        let describe = |device| {
            let kind = match u64::from_ne_bytes(self.device_info(device, DEVICE_TYPE)?) & !1 {
                2 => "CPU",
                4 => "GPU",
                8 => "accelerator",
                _ => "other",
            };
            Ok(Device {
                name: text(self.device_info(device, DEVICE_NAME)?),
                kind: kind.to_owned(),
                version: text(self.device_info(device, DEVICE_VERSION)?),
                compute_units: u32::from_ne_bytes(
                    self.device_info(device, DEVICE_MAX_COMPUTE_UNITS)?,
                ),
            })
        };
        self.device_handles()?.into_iter().map(describe).collect()
    }

    pub fn units(&self) -> Result<Vec<Unit<'_>>, Error> {
        Ok(self
            .device_handles()?
            .into_iter()
            .map(|device| Unit { platform: self, device })
            .collect())
    }

    fn info(&self, query: u32) -> Result<String, Error> {
        let mut bytes = [0; TEXT];
        call!(self.functions, 1 clGetPlatformInfo(self.handle => Handle, query => u32,
            TEXT => usize, bytes.as_mut_ptr() => *mut u8, null() => Nothing));
        Ok(text(bytes))
    }

    fn device_handles(&self) -> Result<Vec<Handle>, Error> {
        let function = self.functions.find(2, "clGetDeviceIDs")?;
        handles("clGetDeviceIDs", DEVICE_NOT_FOUND, |capacity, list, count| {
            call!(at function, (self.handle => Handle, DEVICE_TYPE_ALL => u64, capacity => u32,
                list => *mut Handle, count => *mut u32) -> i32)
        })
    }

    fn device_info<const N: usize>(&self, device: Handle, query: u32) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        call!(self.functions, 3 clGetDeviceInfo(device => Handle, query => u32, N => usize,
            bytes.as_mut_ptr() => *mut u8, null() => Nothing));
        Ok(bytes)
    }
}

/// A device, to put questions to.
pub struct Unit<'a> {
    platform: &'a Platform,
    device: Handle,
}

impl Unit<'_> {
    /// The bytes of its answer, or of its platform's.
    pub fn answer(&self, query: u32, of_platform: bool) -> Result<Vec<u8>, Error> {
        let functions = self.platform.functions;
        let (function, object) = match of_platform {
            true => (functions.find(1, "clGetPlatformInfo")?, self.platform.handle),
            false => (functions.find(3, "clGetDeviceInfo")?, self.device),
        };
        let (mut bytes, mut size) = (vec![0; 64 * TEXT], 0);
        let code = call!(at function, (object => Handle, query => u32, bytes.len() => usize,
            bytes.as_mut_ptr() => *mut u8, &mut size => *mut usize) -> i32);
        bytes.truncate(size);
        succeeded("a query", code).map(|()| bytes)
    }

    /// The orders and types of the 2D images that can be made with these flags.
    pub fn image_formats(&self, flags: u64) -> Result<Vec<[u32; 2]>, Error> {
        const IMAGE_2D: u32 = 0x10f1;
        let functions = self.platform.functions;
        let context = call!(functions, 4 clCreateContext(null() => Nothing, 1 => u32,
            &self.device => *const Handle, null() => Nothing, null() => Nothing) creates);
        let (mut formats, mut count) = (vec![[0; 2]; 1024], 0);
        call!(functions, 19 clGetSupportedImageFormats(context => Handle, flags => u64, IMAGE_2D => u32,
            formats.len() as u32 => u32, formats.as_mut_ptr() => *mut [u32; 2], &mut count => *mut u32));
        formats.truncate(count as usize);
        Ok(formats)
    }
}

/// A context and a queue on the first device of a platform.
pub struct Driver {
    functions: Functions,
    context: Handle,
    queue: Handle,
}

/// A kernel whose one argument is a buffer with a `uint` for each work-item.
pub struct Job<'a> {
    driver: &'a Driver,
    kernel: Handle,
    buffer: Handle,
    size: [usize; 2],
}

impl Driver {
    pub fn new(platform: &Platform) -> Result<Driver, Error> {
        let functions = platform.functions;
        let device = *platform.device_handles()?.first().ok_or(Error::NoDevice)?;
        let context = call!(functions, 4 clCreateContext(null() => Nothing, 1 => u32,
            &device => *const Handle, null() => Nothing, null() => Nothing) creates);
        let queue = call!(functions, 9 clCreateCommandQueue(context => Handle, device => Handle,
            0 => u64) creates);
        Ok(Driver { functions, context, queue })
    }

    /// Builds a kernel for a range of this size.
    pub fn job(
        &self,
        source: &str,
        options: &str,
        name: &CStr,
        size: [usize; 2],
    ) -> Result<Job<'_>, Error> {
        let (functions, options) = (self.functions, format!("{options}\0"));
        let program = call!(functions, 26 clCreateProgramWithSource(self.context => Handle, 1 => u32,
            &source.as_ptr() => *const *const u8, &source.len() => *const usize) creates);
        call!(functions, 30 clBuildProgram(program => Handle, 0 => u32, null() => Nothing,
            options.as_ptr() => *const u8, null() => Nothing, null() => Nothing));
        let kernel = call!(functions, 34 clCreateKernel(program => Handle,
            name.as_ptr() => *const c_char) creates);
        let buffer = call!(functions, 14 clCreateBuffer(self.context => Handle, 0 => u64,
            size[0] * size[1] * size_of::<u32>() => usize, null() => Nothing) creates);
        call!(functions, 38 clSetKernelArg(kernel => Handle, 0 => u32, size_of::<Handle>() => usize,
            &buffer => *const Handle));
        Ok(Job { driver: self, kernel, buffer, size })
    }
}

impl Job<'_> {
    /// Runs the kernel to its end.
    pub fn run(&self) -> Result<(), Error> {
        let Driver { functions, queue, .. } = *self.driver;
        call!(functions, 59 clEnqueueNDRangeKernel(queue => Handle, self.kernel => Handle, 2 => u32,
            null() => Nothing, self.size.as_ptr() => *const usize, null() => Nothing, 0 => u32,
            null() => Nothing, null() => Nothing));
        call!(functions, 47 clFinish(queue => Handle));
        Ok(())
    }

    /// The contents of the buffer.
    pub fn results(&self) -> Result<Vec<u32>, Error> {
        let Driver { functions, queue, .. } = *self.driver;
        let mut results = vec![0; self.size[0] * self.size[1]];
        call!(functions, 48 clEnqueueReadBuffer(queue => Handle, self.buffer => Handle, 1 => u32,
            0 => usize, size_of_val(&results[..]) => usize, results.as_mut_ptr() => *mut u32,
            0 => u32, null() => Nothing, null() => Nothing));
        Ok(results)
    }
}
