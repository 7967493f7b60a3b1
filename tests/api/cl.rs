//! The part of the C API that the tests use. It is spelt out apart from the driver's own, so that
//! a slip in one shows.

use std::ffi::c_void;

/// Any handle.
pub type H = usize;

/// Any pointer.
pub type P = *const c_void;

pub const NULL: P = std::ptr::null();

/// Calls the API, and gives the result. An argument is a number, a handle, `NULL`, a reference to
/// memory, or a callback.
macro_rules! call {
    ($name:ident($($arg:expr),* $(,)?)) => {
        // SAFETY: the tests pass memory that is as large, and lives as long, as the call needs.
        unsafe { $crate::cl::$name($($crate::cl::Arg::pass($arg)),*) }
    };
}

/// Makes a call that must succeed.
macro_rules! ok {
    ($($call:tt)*) => {
        assert_eq!($crate::cl::call!($($call)*), 0, "{}", stringify!($($call)*))
    };
}

/// Makes a call that must fail with this code.
macro_rules! refused {
    ($code:ident, $($call:tt)*) => {
        assert_eq!($crate::cl::call!($($call)*), $crate::cl::$code, "{}", stringify!($($call)*))
    };
}

/// Makes a call whose last argument, which is left out, takes its status.
macro_rules! make {
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let mut status = 1i32;
        let handle = $crate::cl::call!($name($($arg,)* &mut status));
        if status == 0 { Ok(handle) } else { Err(status) }
    }};
}

/// Asks a query, first for its size, and gives its answer as a list.
macro_rules! query {
    ($item:ty, $name:ident($($arg:expr),*)) => {{
        let mut size = 0usize;
        $crate::cl::ok!($name($($arg,)* 0, $crate::cl::NULL, &mut size));
        let mut answer = vec![<$item>::default(); size / size_of::<$item>()];
        $crate::cl::ok!($name($($arg,)* size, &mut answer[..], $crate::cl::NULL));
        answer
    }};
}

pub(crate) use {call, make, ok, query, refused};

/// A value that can stand for a parameter of type `T`.
pub trait Arg<T> {
    fn pass(self) -> T;
}

impl<T> Arg<T> for T {
    fn pass(self) -> T {
        self
    }
}

impl<T: ?Sized> Arg<P> for &T {
    fn pass(self) -> P {
        std::ptr::from_ref(self).cast()
    }
}

impl<T: ?Sized> Arg<P> for &mut T {
    fn pass(self) -> P {
        std::ptr::from_mut(self).cast_const().cast()
    }
}

#[link(name = "libOpenCL.so.1", modifiers = "+verbatim")]
unsafe extern "system" {
    pub fn clBuildProgram(_: H, _: u32, _: P, _: P, _: P, _: P) -> i32;
    pub fn clCloneKernel(_: H, _: P) -> H;
    pub fn clCompileProgram(_: H, _: u32, _: P, _: P, _: u32, _: P, _: P, _: P, _: P) -> i32;
    pub fn clCreateBuffer(_: H, _: u64, _: usize, _: P, _: P) -> H;
    pub fn clCreateCommandQueue(_: H, _: H, _: u64, _: P) -> H;
    pub fn clCreateCommandQueueWithProperties(_: H, _: H, _: P, _: P) -> H;
    pub fn clCreateContext(_: P, _: u32, _: P, _: P, _: P, _: P) -> H;
    pub fn clCreateImage(_: H, _: u64, _: P, _: P, _: P, _: P) -> H;
    pub fn clCreateImage3D(
        _: H,
        _: u64,
        _: P,
        _: usize,
        _: usize,
        _: usize,
        _: usize,
        _: usize,
        _: P,
        _: P,
    ) -> H;
    pub fn clCreateKernel(_: H, _: P, _: P) -> H;
    pub fn clCreateKernelsInProgram(_: H, _: u32, _: P, _: P) -> i32;
    pub fn clCreatePipe(_: H, _: u64, _: u32, _: u32, _: P, _: P) -> H;
    pub fn clCreateProgramWithBinary(_: H, _: u32, _: P, _: P, _: P, _: P, _: P) -> H;
    pub fn clCreateProgramWithIL(_: H, _: P, _: usize, _: P) -> H;
    pub fn clCreateProgramWithSource(_: H, _: u32, _: P, _: P, _: P) -> H;
    pub fn clCreateSampler(_: H, _: u32, _: u32, _: u32, _: P) -> H;
    pub fn clCreateSubBuffer(_: H, _: u64, _: u32, _: P, _: P) -> H;
    pub fn clCreateSubDevices(_: H, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clCreateUserEvent(_: H, _: P) -> H;
    pub fn clEnqueueBarrierWithWaitList(_: H, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueCopyBuffer(
        _: H,
        _: H,
        _: H,
        _: usize,
        _: usize,
        _: usize,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueCopyBufferRect(
        _: H,
        _: H,
        _: H,
        _: P,
        _: P,
        _: P,
        _: usize,
        _: usize,
        _: usize,
        _: usize,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueCopyImage(_: H, _: H, _: H, _: P, _: P, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueCopyImageToBuffer(
        _: H,
        _: H,
        _: H,
        _: P,
        _: P,
        _: usize,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueFillBuffer(
        _: H,
        _: H,
        _: P,
        _: usize,
        _: usize,
        _: usize,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueFillImage(_: H, _: H, _: P, _: P, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueMapBuffer(
        _: H,
        _: H,
        _: u32,
        _: u64,
        _: usize,
        _: usize,
        _: u32,
        _: P,
        _: P,
        _: P,
    ) -> H;
    pub fn clEnqueueMarkerWithWaitList(_: H, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueNDRangeKernel(_: H, _: H, _: u32, _: P, _: P, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueNativeKernel(
        _: H,
        _: P,
        _: P,
        _: usize,
        _: u32,
        _: P,
        _: P,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueReadBuffer(
        _: H,
        _: H,
        _: u32,
        _: usize,
        _: usize,
        _: P,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueReadBufferRect(
        _: H,
        _: H,
        _: u32,
        _: P,
        _: P,
        _: P,
        _: usize,
        _: usize,
        _: usize,
        _: usize,
        _: P,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueReadImage(
        _: H,
        _: H,
        _: u32,
        _: P,
        _: P,
        _: usize,
        _: usize,
        _: P,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clEnqueueSVMFree(_: H, _: u32, _: P, _: P, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueSVMMap(_: H, _: u32, _: u64, _: P, _: usize, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueSVMMemFill(_: H, _: P, _: P, _: usize, _: usize, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueSVMMemcpy(_: H, _: u32, _: P, _: P, _: usize, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueSVMMigrateMem(_: H, _: u32, _: P, _: P, _: u64, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueSVMUnmap(_: H, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueTask(_: H, _: H, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueUnmapMemObject(_: H, _: H, _: P, _: u32, _: P, _: P) -> i32;
    pub fn clEnqueueWriteBuffer(
        _: H,
        _: H,
        _: u32,
        _: usize,
        _: usize,
        _: P,
        _: u32,
        _: P,
        _: P,
    ) -> i32;
    pub fn clFinish(_: H) -> i32;
    pub fn clGetCommandQueueInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetDeviceIDs(_: H, _: u64, _: u32, _: P, _: P) -> i32;
    pub fn clGetDeviceInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetEventInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetEventProfilingInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetHostTimer(_: H, _: P) -> i32;
    pub fn clGetImageInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetKernelArgInfo(_: H, _: u32, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetKernelInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetMemObjectInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetKernelSubGroupInfo(_: H, _: H, _: u32, _: usize, _: P, _: usize, _: P, _: P)
    -> i32;
    pub fn clGetPipeInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetPlatformIDs(_: u32, _: P, _: P) -> i32;
    pub fn clGetPlatformInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetProgramBuildInfo(_: H, _: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetProgramInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clGetSamplerInfo(_: H, _: u32, _: usize, _: P, _: P) -> i32;
    pub fn clLinkProgram(_: H, _: u32, _: P, _: P, _: u32, _: P, _: P, _: P, _: P) -> H;
    pub fn clReleaseCommandQueue(_: H) -> i32;
    pub fn clReleaseContext(_: H) -> i32;
    pub fn clReleaseEvent(_: H) -> i32;
    pub fn clReleaseKernel(_: H) -> i32;
    pub fn clReleaseMemObject(_: H) -> i32;
    pub fn clReleaseProgram(_: H) -> i32;
    pub fn clRetainContext(_: H) -> i32;
    pub fn clRetainMemObject(_: H) -> i32;
    pub fn clSVMAlloc(_: H, _: u64, _: usize, _: u32) -> H;
    pub fn clSVMFree(_: H, _: P);
    pub fn clSetContextDestructorCallback(_: H, _: P, _: P) -> i32;
    pub fn clSetEventCallback(_: H, _: i32, _: P, _: P) -> i32;
    pub fn clSetKernelArg(_: H, _: u32, _: usize, _: P) -> i32;
    pub fn clSetKernelArgSVMPointer(_: H, _: u32, _: P) -> i32;
    pub fn clSetKernelExecInfo(_: H, _: u32, _: usize, _: P) -> i32;
    pub fn clSetMemObjectDestructorCallback(_: H, _: P, _: P) -> i32;
    pub fn clSetProgramSpecializationConstant(_: H, _: u32, _: usize, _: P) -> i32;
    pub fn clSetUserEventStatus(_: H, _: i32) -> i32;
    pub fn clWaitForEvents(_: u32, _: P) -> i32;
}

pub const DEVICE_NOT_FOUND: i32 = -1;
pub const MEM_OBJECT_ALLOCATION_FAILURE: i32 = -4;
pub const OUT_OF_RESOURCES: i32 = -5;
pub const PROFILING_INFO_NOT_AVAILABLE: i32 = -7;
pub const MEM_COPY_OVERLAP: i32 = -8;
pub const IMAGE_FORMAT_NOT_SUPPORTED: i32 = -10;
pub const BUILD_PROGRAM_FAILURE: i32 = -11;
pub const MISALIGNED_SUB_BUFFER_OFFSET: i32 = -13;
pub const EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: i32 = -14;
pub const COMPILE_PROGRAM_FAILURE: i32 = -15;
pub const LINK_PROGRAM_FAILURE: i32 = -17;
pub const KERNEL_ARG_INFO_NOT_AVAILABLE: i32 = -19;
pub const INVALID_VALUE: i32 = -30;
pub const INVALID_DEVICE_TYPE: i32 = -31;
pub const INVALID_DEVICE: i32 = -33;
pub const INVALID_CONTEXT: i32 = -34;
pub const INVALID_COMMAND_QUEUE: i32 = -36;
pub const INVALID_HOST_PTR: i32 = -37;
pub const INVALID_MEM_OBJECT: i32 = -38;
pub const INVALID_IMAGE_FORMAT_DESCRIPTOR: i32 = -39;
pub const INVALID_IMAGE_SIZE: i32 = -40;
pub const INVALID_SAMPLER: i32 = -41;
pub const INVALID_BINARY: i32 = -42;
pub const INVALID_BUILD_OPTIONS: i32 = -43;
pub const INVALID_PROGRAM: i32 = -44;
pub const INVALID_PROGRAM_EXECUTABLE: i32 = -45;
pub const INVALID_KERNEL_NAME: i32 = -46;
pub const INVALID_KERNEL: i32 = -48;
pub const INVALID_ARG_INDEX: i32 = -49;
pub const INVALID_ARG_VALUE: i32 = -50;
pub const INVALID_ARG_SIZE: i32 = -51;
pub const INVALID_SPEC_ID: i32 = -71;
pub const INVALID_KERNEL_ARGS: i32 = -52;
pub const INVALID_WORK_DIMENSION: i32 = -53;
pub const INVALID_WORK_GROUP_SIZE: i32 = -54;
pub const INVALID_WORK_ITEM_SIZE: i32 = -55;
pub const INVALID_GLOBAL_OFFSET: i32 = -56;
pub const INVALID_EVENT_WAIT_LIST: i32 = -57;
pub const INVALID_EVENT: i32 = -58;
pub const INVALID_OPERATION: i32 = -59;
pub const INVALID_BUFFER_SIZE: i32 = -61;
pub const INVALID_GLOBAL_WORK_SIZE: i32 = -63;
pub const INVALID_IMAGE_DESCRIPTOR: i32 = -65;
pub const INVALID_DEVICE_PARTITION_COUNT: i32 = -68;
pub const PLATFORM_NOT_FOUND_KHR: i32 = -1001;
pub const PLATFORM_NAME: u32 = 0x0902;
pub const DEVICE_TYPE_DEFAULT: u64 = 1 << 0;
pub const DEVICE_TYPE_CPU: u64 = 1 << 1;
pub const DEVICE_TYPE_GPU: u64 = 1 << 2;
pub const DEVICE_TYPE_ACCELERATOR: u64 = 1 << 3;
pub const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
pub const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
pub const DEVICE_MAX_WORK_GROUP_SIZE: u32 = 0x1004;
pub const DEVICE_GLOBAL_MEM_SIZE: u32 = 0x101F;
pub const DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
pub const DEVICE_NAME: u32 = 0x102B;
pub const DEVICE_VERSION: u32 = 0x102F;
pub const DEVICE_EXTENSIONS: u32 = 0x1030;
pub const DEVICE_PLATFORM: u32 = 0x1031;
pub const DEVICE_PARENT_DEVICE: u32 = 0x1042;
pub const DEVICE_PARTITION_TYPE: u32 = 0x1046;
pub const DEVICE_SVM_CAPABILITIES: u32 = 0x1053;
pub const DEVICE_EXTENSIONS_WITH_VERSION: u32 = 0x1060;
pub const DEVICE_ILS_WITH_VERSION: u32 = 0x1061;
pub const DEVICE_OPENCL_C_ALL_VERSIONS: u32 = 0x1066;
pub const DEVICE_UUID: u32 = 0x106A;
pub const DEVICE_OPENCL_C_FEATURES: u32 = 0x106F;
pub const QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE: u64 = 1 << 0;
pub const QUEUE_PROFILING_ENABLE: u64 = 1 << 1;
pub const DEVICE_PARTITION_BY_COUNTS: isize = 0x1087;
pub const CONTEXT_PLATFORM: usize = 0x1084;
pub const QUEUE_CONTEXT: u32 = 0x1090;
pub const MEM_READ_WRITE: u64 = 1 << 0;
pub const MEM_WRITE_ONLY: u64 = 1 << 1;
pub const MEM_READ_ONLY: u64 = 1 << 2;
pub const MEM_USE_HOST_PTR: u64 = 1 << 3;
pub const MEM_COPY_HOST_PTR: u64 = 1 << 5;
pub const MEM_HOST_NO_ACCESS: u64 = 1 << 9;
pub const MEM_SVM_FINE_GRAIN_BUFFER: u64 = 1 << 10;
pub const MEM_SVM_ATOMICS: u64 = 1 << 11;
pub const R: u32 = 0x10B0;
pub const RGB: u32 = 0x10B4;
pub const BGRA: u32 = 0x10B6;
pub const DEPTH: u32 = 0x10BD;
pub const SBGRA: u32 = 0x10C2;
pub const UNORM_INT8: u32 = 0x10D2;
pub const UNORM_SHORT_565: u32 = 0x10D4;
pub const UNSIGNED_INT8: u32 = 0x10DA;
pub const FLOAT: u32 = 0x10DE;
pub const MEM_OBJECT_IMAGE2D: u32 = 0x10F1;
pub const MEM_OBJECT_IMAGE3D: u32 = 0x10F2;
pub const MEM_OBJECT_IMAGE1D_ARRAY: u32 = 0x10F5;
pub const MEM_FLAGS: u32 = 0x1101;
pub const MEM_SIZE: u32 = 0x1102;
pub const MEM_HOST_PTR: u32 = 0x1103;
pub const MEM_MAP_COUNT: u32 = 0x1104;
pub const MEM_REFERENCE_COUNT: u32 = 0x1105;
pub const MEM_ASSOCIATED_MEMOBJECT: u32 = 0x1107;
pub const MEM_USES_SVM_POINTER: u32 = 0x1109;
pub const IMAGE_ROW_PITCH: u32 = 0x1112;
pub const IMAGE_HEIGHT: u32 = 0x1115;
pub const IMAGE_ARRAY_SIZE: u32 = 0x1117;
pub const ADDRESS_REPEAT: u32 = 0x1133;
pub const FILTER_LINEAR: u32 = 0x1141;
pub const SAMPLER_ADDRESSING_MODE: u32 = 0x1153;
pub const MAP_READ: u64 = 1 << 0;
pub const MAP_WRITE: u64 = 1 << 1;
pub const PROGRAM_SOURCE: u32 = 0x1164;
pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub const PROGRAM_BINARIES: u32 = 0x1166;
pub const PROGRAM_KERNEL_NAMES: u32 = 0x1168;
pub const PROGRAM_IL: u32 = 0x1169;
pub const PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: u32 = 0x116A;
pub const PROGRAM_BUILD_OPTIONS: u32 = 0x1182;
pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const PROGRAM_BINARY_TYPE: u32 = 0x1184;
pub const PROGRAM_BINARY_TYPE_LIBRARY: u32 = 0x2;
pub const PROGRAM_BINARY_TYPE_EXECUTABLE: u32 = 0x4;
pub const KERNEL_FUNCTION_NAME: u32 = 0x1190;
pub const KERNEL_ATTRIBUTES: u32 = 0x1195;
pub const KERNEL_ARG_TYPE_NAME: u32 = 0x1198;
pub const KERNEL_ARG_NAME: u32 = 0x119A;
pub const KERNEL_EXEC_INFO_SVM_PTRS: u32 = 0x11B6;
pub const EVENT_COMMAND_QUEUE: u32 = 0x11D0;
pub const EVENT_COMMAND_EXECUTION_STATUS: u32 = 0x11D3;
pub const COMPLETE: i32 = 0x0;
pub const RUNNING: i32 = 0x1;
pub const SUBMITTED: i32 = 0x2;
pub const BUFFER_CREATE_TYPE_REGION: u32 = 0x1220;
pub const PROFILING_COMMAND_QUEUED: u32 = 0x1280;
pub const PROFILING_COMMAND_END: u32 = 0x1283;
pub const PROFILING_COMMAND_COMPLETE: u32 = 0x1284;
