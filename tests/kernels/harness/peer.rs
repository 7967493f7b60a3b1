//! A test on another vendor's platform, through the system's loader. The interpreter shares our
//! front end and built-in library, so only a peer can find faults in those.

#![expect(unsafe_code, reason = "it calls the OpenCL API")]

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::{env, slice};

use libloading::Library;

use super::Test;
use super::backends::Backend;
use super::script::{Argument, Run, struct_bytes};

type Handle = *mut c_void;
type Nothing = *const c_void;

const DEVICE_TYPE_ALL: u64 = 0xffff_ffff;
/// `CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER`.
const SHARED_MEMORY: u64 = 1 | 1 << 10;
const PLATFORM_NAME: u32 = 0x0902;

/// Calls a function of the loader. The types of the arguments spell its signature.
macro_rules! call {
    ($loader:expr, $name:ident($($arg:expr => $ty:ty),*) -> $result:ty) => {{
        // SAFETY: each use has the signature of the specification, and pointers that outlive it.
        let function = unsafe { $loader.get::<unsafe extern "system" fn($($ty),*) -> $result>(stringify!($name)) };
        let function = function.map_err(|error| error.to_string())?;
        // SAFETY: as above.
        unsafe { function($($arg),*) }
    }};
    ($loader:expr, $name:ident($($arg:expr => $ty:ty),*) creates) => {{
        let mut code = 0;
        let handle = call!($loader, $name($($arg => $ty,)* &mut code => *mut i32) -> Handle);
        succeeded(stringify!($name), code).map(|()| handle)?
    }};
    ($loader:expr, $name:ident($($arg:expr => $ty:ty),*)) => {
        succeeded(stringify!($name), call!($loader, $name($($arg => $ty),*) -> i32))?
    };
}

fn succeeded(function: &str, code: i32) -> Result<(), String> {
    if code == 0 { Ok(()) } else { Err(format!("{function} gave error {code}")) }
}

/// What `FERROCL_TEST_PEER` says that the platform has in its name.
pub(super) fn name() -> Option<String> {
    env::var("FERROCL_TEST_PEER").ok()
}

/// Its buffers are shared memory, so that pointers can go into them. Its objects are never released: the
/// process ends with the test.
pub(super) struct Peer {
    loader: &'static Library,
    queue: Handle,
    program: Handle,
    buffers: Vec<(*mut u8, usize)>,
}

impl Peer {
    pub fn new(test: &Test, platform: &str) -> Result<Peer, String> {
        // SAFETY: the loader does nothing when it is opened.
        let loader =
            unsafe { Library::new("libOpenCL.so.1") }.map_err(|error| error.to_string())?;
        let cl = &*Box::leak(Box::new(loader));
        let platform = find_platform(cl, platform)?;
        let mut device = null_mut();
        call!(cl, clGetDeviceIDs(platform => Handle, DEVICE_TYPE_ALL => u64, 1 => u32,
            &mut device => *mut Handle, null() => Nothing));
        let context = call!(cl, clCreateContext(null() => Nothing, 1 => u32,
            &device => *const Handle, null() => Nothing, null() => Nothing) creates);
        let queue =
            call!(cl, clCreateCommandQueue(context => Handle, device => Handle, 0 => u64) creates);
        let program = call!(cl, clCreateProgramWithSource(context => Handle, 1 => u32,
            &test.source.as_ptr() => *const *const u8, &test.source.len() => *const usize) creates);
        // Peers do not agree on quotes in options, and what they print cannot be read anyway.
        let options = CString::new(format!("-w -DPEER -DCHECK(x)= {}", test.script.options));
        let options = options.map_err(|error| error.to_string())?;
        call!(cl, clBuildProgram(program => Handle, 0 => u32, null() => Nothing,
            options.as_ptr() => *const c_char, null() => Nothing, null() => Nothing));

        let mut buffers = Vec::new();
        for contents in test.script.buffers.iter().map(|buffer| &buffer.contents) {
            let buffer = call!(cl, clSVMAlloc(context => Handle, SHARED_MEMORY => u64,
                contents.len() => usize, 0 => u32) -> *mut u8);
            if buffer.is_null() {
                return Err("the peer has no fine-grained shared memory".to_owned());
            }
            // SAFETY: the allocation is new, and has that size.
            unsafe { buffer.copy_from(contents.as_ptr(), contents.len()) };
            buffers.push((buffer, contents.len()));
        }
        Ok(Peer { loader: cl, queue, program, buffers })
    }
}

fn find_platform(cl: &Library, wanted: &str) -> Result<Handle, String> {
    let mut platforms = [null_mut(); 16];
    call!(cl, clGetPlatformIDs(16 => u32, platforms.as_mut_ptr() => *mut Handle, null() => Nothing));
    for platform in platforms.into_iter().filter(|platform| !platform.is_null()) {
        let mut name = [0u8; 256];
        call!(cl, clGetPlatformInfo(platform => Handle, PLATFORM_NAME => u32, name.len() => usize,
            name.as_mut_ptr() => *mut u8, null() => Nothing));
        if String::from_utf8_lossy(&name).contains(wanted) {
            return Ok(platform);
        }
    }
    Err("there is no such platform".to_owned())
}

impl Backend for Peer {
    fn run(&mut self, run: &Run) -> Result<Option<Vec<u8>>, String> {
        let cl = self.loader;
        let name = CString::new(&*run.kernel).map_err(|error| error.to_string())?;
        let kernel = call!(cl, clCreateKernel(self.program => Handle, name.as_ptr() => *const c_char) creates);
        let start = |index: usize| self.buffers[index].0.expose_provenance() as u64;
        for (index, arg) in (0..).zip(&run.args) {
            let whole;
            let (size, value): (usize, Nothing) = match arg {
                Argument::Buffer(buffer, offset) => {
                    let address = start(*buffer) + offset;
                    call!(cl, clSetKernelArgSVMPointer(kernel => Handle, index => u32, address => u64));
                    continue;
                }
                Argument::Struct(bytes, pointers) => {
                    whole = struct_bytes(bytes, pointers, start);
                    (whole.len(), whole.as_ptr().cast())
                }
                Argument::Null => (8, null()),
                Argument::Local(size) => (*size as usize, null()),
                Argument::Bytes(bytes) => (bytes.len(), bytes.as_ptr().cast()),
                Argument::Sampler(_) => return Err("peers get no samplers".to_owned()),
            };
            call!(cl, clSetKernelArg(kernel => Handle, index => u32, size => usize, value => Nothing));
        }
        let range = &run.range;
        let local = range.local.as_ref().map_or(null(), |local| local.as_ptr());
        call!(cl, clEnqueueNDRangeKernel(self.queue => Handle, kernel => Handle, range.dims => u32,
            range.offset.as_ptr() => *const u64, range.global.as_ptr() => *const u64,
            local => *const u64, 0 => u32, null() => Nothing, null() => Nothing));
        call!(cl, clFinish(self.queue => Handle));
        Ok(None)
    }

    fn read(&self, buffer: usize) -> Result<Vec<u8>, String> {
        let (buffer, size) = self.buffers[buffer];
        // SAFETY: the allocation has that size, and each launch has been waited for.
        Ok(unsafe { slice::from_raw_parts(buffer, size) }.to_vec())
    }
}
