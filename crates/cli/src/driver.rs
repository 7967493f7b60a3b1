//! The few OpenCL calls that the demo needs, made through the driver's dispatch table as a loader
//! makes them. Nothing is released, as the program ends after one job.

#![expect(unsafe_code, reason = "it opens the driver library and calls its C API")]

use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::{null, null_mut};

use libloading::Library;

use crate::Error;

type Handle = *mut c_void;
type Nothing = *const c_void;

const DEVICE_TYPE_CPU: u64 = 2;
const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
const DEVICE_NAME: u32 = 0x102b;
const DEVICE_VERSION: u32 = 0x102f;

/// Calls the function in a slot of the table, and leaves with its error if it has one. The types of
/// the arguments spell its signature; one that `creates` an object also takes `errcode_ret`.
macro_rules! call {
    ($table:expr, $slot:literal $name:ident($($arg:expr => $ty:ty),*) -> $result:ty) => {{
        type Function = unsafe extern "system" fn($($ty),*) -> $result;
        // SAFETY: each use has the slot and signature of `CL/cl_icd.h`, and pointers that outlive it.
        unsafe { $table.add($slot).cast::<Function>().read()($($arg),*) }
    }};
    ($table:expr, $slot:literal $name:ident($($arg:expr => $ty:ty),*) creates) => {{
        let mut code = 0;
        let handle = call!($table, $slot $name($($arg => $ty,)* &mut code => *mut i32) -> Handle);
        succeeded(stringify!($name), code).map(|()| handle)?
    }};
    ($table:expr, $slot:literal $name:ident($($arg:expr => $ty:ty),*)) => {
        succeeded(stringify!($name), call!($table, $slot $name($($arg => $ty),*) -> i32))?
    };
}

fn succeeded(function: &'static str, code: i32) -> Result<(), Error> {
    if code == 0 { Ok(()) } else { Err(Error::Call(function, code)) }
}

/// The device of a driver library, with a context and a queue.
pub struct Driver {
    table: *const Nothing,
    device: Handle,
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
    pub fn open(path: &Path) -> Result<Driver, Error> {
        type GetPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
        let failed = |error| Error::Load(path.to_owned(), error);
        let mut platform = null_mut();
        // SAFETY: the library is FerroCL's, whose export has this type and whose handles start with
        // the address of the table. It is never closed, as its threads outlive the last call.
        let table = unsafe {
            let library = ManuallyDrop::new(Library::new(path).map_err(failed)?);
            let platforms =
                library.get::<GetPlatforms>("clIcdGetPlatformIDsKHR").map_err(failed)?;
            succeeded("clIcdGetPlatformIDsKHR", platforms(1, &mut platform, null_mut()))?;
            platform.cast::<*const Nothing>().read()
        };
        let mut device = null_mut();
        call!(table, 2 clGetDeviceIDs(platform => Handle, DEVICE_TYPE_CPU => u64, 1 => u32,
            &mut device => *mut Handle, null() => Nothing));
        let context = call!(table, 4 clCreateContext(null() => Nothing, 1 => u32,
            &device => *const Handle, null() => Nothing, null() => Nothing) creates);
        let queue = call!(table, 9 clCreateCommandQueue(context => Handle, device => Handle,
            0 => u64) creates);
        Ok(Driver { table, device, context, queue })
    }

    /// The device's name, version and number of compute units.
    pub fn device(&self) -> Result<(String, String, u32), Error> {
        let text = |query| {
            let bytes = self.device_info::<256>(query)?;
            Ok::<_, Error>(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
        };
        let units = u32::from_ne_bytes(self.device_info(DEVICE_MAX_COMPUTE_UNITS)?);
        Ok((text(DEVICE_NAME)?, text(DEVICE_VERSION)?, units))
    }

    fn device_info<const N: usize>(&self, query: u32) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        call!(self.table, 3 clGetDeviceInfo(self.device => Handle, query => u32, N => usize,
            bytes.as_mut_ptr() => *mut u8, null() => Nothing));
        Ok(bytes)
    }

    /// Builds a kernel for a range of this size.
    pub fn job(
        &self,
        source: &str,
        options: &str,
        name: &CStr,
        size: [usize; 2],
    ) -> Result<Job<'_>, Error> {
        let (table, options) = (self.table, format!("{options}\0"));
        let program = call!(table, 26 clCreateProgramWithSource(self.context => Handle, 1 => u32,
            &source.as_ptr() => *const *const u8, &source.len() => *const usize) creates);
        call!(table, 30 clBuildProgram(program => Handle, 0 => u32, null() => Nothing,
            options.as_ptr() => *const u8, null() => Nothing, null() => Nothing));
        let kernel = call!(table, 34 clCreateKernel(program => Handle,
            name.as_ptr() => *const c_char) creates);
        let buffer = call!(table, 14 clCreateBuffer(self.context => Handle, 0 => u64,
            size[0] * size[1] * size_of::<u32>() => usize, null() => Nothing) creates);
        call!(table, 38 clSetKernelArg(kernel => Handle, 0 => u32, size_of::<Handle>() => usize,
            &buffer => *const Handle));
        Ok(Job { driver: self, kernel, buffer, size })
    }
}

impl Job<'_> {
    /// Runs the kernel to its end.
    pub fn run(&self) -> Result<(), Error> {
        let Driver { table, queue, .. } = *self.driver;
        call!(table, 59 clEnqueueNDRangeKernel(queue => Handle, self.kernel => Handle, 2 => u32,
            null() => Nothing, self.size.as_ptr() => *const usize, null() => Nothing, 0 => u32,
            null() => Nothing, null() => Nothing));
        call!(table, 47 clFinish(queue => Handle));
        Ok(())
    }

    /// The contents of the buffer.
    pub fn results(&self) -> Result<Vec<u32>, Error> {
        let Driver { table, queue, .. } = *self.driver;
        let mut results = vec![0; self.size[0] * self.size[1]];
        call!(table, 48 clEnqueueReadBuffer(queue => Handle, self.buffer => Handle, 1 => u32,
            0 => usize, size_of_val(&results[..]) => usize, results.as_mut_ptr() => *mut u32,
            0 => u32, null() => Nothing, null() => Nothing));
        Ok(results)
    }
}
