//! The one list of entry points, which yields both the dispatch table and the look-up by name.

use std::any::type_name_of_val;
use std::ffi::{c_char, c_void};

use ferrocl_runtime::{
    CommandBuffer, Context, Device, Dispatch, Event, Kernel, Memory, Program, Queue, Sampler,
};

use crate::api::command_buffer::{self, mutable, record};
use crate::api::memory::{READ, WRITE};
use crate::api::{
    absent, buffer, context, device, device_address, event, get_info, image, image_transfer,
    kernel, launch, memory, pipe, platform, program, queue, release, retain, sampler, sub_group,
    svm, unified, variable,
};
use crate::args::string;

/// What a loader calls through. It has no length field, so it must grow with each new function of
/// the specification, whichever version we report.
#[repr(transparent)]
pub struct Table([*const c_void; 150]);

// SAFETY: it holds only the addresses of functions.
unsafe impl Sync for Table {}

/// A function's name in C, the function, and its path in Rust.
struct EntryPoint(&'static str, *const c_void, fn() -> &'static str);

macro_rules! entry_point {
    ($name:ident => $function:expr) => {
        EntryPoint(stringify!($name), $function as *const c_void, || type_name_of_val(&$function))
    };
}

macro_rules! entry_points {
    (by_name: $($name:ident => $function:expr,)*) => {
        const BY_NAME: &[EntryPoint] = &[$(entry_point!($name => $function)),*];
    };
    ($($name:ident => $function:expr,)*) => {
        const SLOTS: &[EntryPoint] = &[$(entry_point!($name => $function)),*];

        pub static TABLE: Table = Table([$($function as *const c_void),*]);
    };
}

/// Finds an extension's function, or one that a loader needs before it has a platform.
pub unsafe extern "system" fn function_address(name: *const c_char) -> *const c_void {
    // SAFETY: the name is as specified.
    let name = unsafe { string(name) }.unwrap_or_default();
    BY_NAME.iter().find(|entry| entry.0 == name).map_or(std::ptr::null(), |entry| entry.1)
}

/// The name of the entry point in which a closure of this type name is written. Of several names
/// for one function it is the shortest, which has no extension's suffix.
pub fn enclosing_entry_point(closure: &str) -> Option<&'static str> {
    let encloses = |entry: &&EntryPoint| {
        closure.strip_prefix(entry.2()).is_some_and(|rest| rest.starts_with("::"))
    };
    SLOTS.iter().chain(BY_NAME).filter(encloses).map(|entry| entry.0).min_by_key(|name| name.len())
}

entry_points! {
    by_name:
    clGetPlatformInfo => platform::get_info,
    clIcdGetPlatformIDsKHR => platform::get_ids,
    clCreateProgramWithILKHR => program::create_with_il,
    clGetKernelSuggestedLocalWorkSizeKHR => launch::get_suggested_local_size,
    clCreateCommandBufferKHR => command_buffer::create,
    clFinalizeCommandBufferKHR => command_buffer::finalize,
    clRetainCommandBufferKHR => retain::<CommandBuffer>,
    clReleaseCommandBufferKHR => release::<CommandBuffer>,
    clEnqueueCommandBufferKHR => command_buffer::enqueue,
    clGetCommandBufferInfoKHR => get_info::<CommandBuffer>,
    clCommandBarrierWithWaitListKHR => record::barrier,
    clCommandCopyBufferKHR => record::copy_buffer,
    clCommandCopyBufferRectKHR => record::copy_buffer_rect,
    clCommandCopyBufferToImageKHR => record::copy_buffer_to_image,
    clCommandCopyImageKHR => record::copy_image,
    clCommandCopyImageToBufferKHR => record::copy_image_to_buffer,
    clCommandFillBufferKHR => record::fill_buffer,
    clCommandFillImageKHR => record::fill_image,
    clCommandNDRangeKernelKHR => record::nd_range,
    clCommandSVMMemcpyKHR => record::copy_svm,
    clCommandSVMMemFillKHR => record::fill_svm,
    clUpdateMutableCommandsKHR => mutable::update,
    clGetMutableCommandInfoKHR => get_info::<Dispatch>,
    clGetKernelSubGroupInfoKHR => sub_group::get_info,
    clHostMemAllocINTEL => unified::host_alloc,
    clDeviceMemAllocINTEL => unified::device_alloc,
    clSharedMemAllocINTEL => unified::shared_alloc,
    clMemFreeINTEL => unified::free,
    clMemBlockingFreeINTEL => unified::blocking_free,
    clGetMemAllocInfoINTEL => unified::get_info,
    clSetKernelArgMemPointerINTEL => unified::set_kernel_arg,
    clEnqueueMemFillINTEL => unified::enqueue_fill,
    clEnqueueMemcpyINTEL => unified::enqueue_memcpy,
    clEnqueueMigrateMemINTEL => unified::enqueue_migrate,
    clEnqueueMemAdviseINTEL => unified::enqueue_advise,
    clSetKernelArgDevicePointerEXT => device_address::set_kernel_arg,
    clEnqueueReadGlobalVariableINTEL => variable::enqueue_transfer::<READ>,
    clEnqueueWriteGlobalVariableINTEL => variable::enqueue_transfer::<WRITE>,
    clGetDeviceGlobalVariablePointerINTEL => variable::get_pointer,
}

// The order is that of `cl_icd_dispatch`.
entry_points! {
    clGetPlatformIDs => platform::get_ids,
    clGetPlatformInfo => platform::get_info,
    clGetDeviceIDs => device::get_ids,
    clGetDeviceInfo => get_info::<Device>,
    clCreateContext => context::create,
    clCreateContextFromType => context::create_from_type,
    clRetainContext => retain::<Context>,
    clReleaseContext => release::<Context>,
    clGetContextInfo => get_info::<Context>,
    clCreateCommandQueue => queue::create,
    clRetainCommandQueue => retain::<Queue>,
    clReleaseCommandQueue => queue::release,
    clGetCommandQueueInfo => get_info::<Queue>,
    clSetCommandQueueProperty => queue::set_property,
    clCreateBuffer => buffer::create,
    clCreateImage2D => image::create_2d,
    clCreateImage3D => image::create_3d,
    clRetainMemObject => retain::<Memory>,
    clReleaseMemObject => release::<Memory>,
    clGetSupportedImageFormats => image::get_supported_formats,
    clGetMemObjectInfo => get_info::<Memory>,
    clGetImageInfo => image::get_info,
    clCreateSampler => sampler::create,
    clRetainSampler => retain::<Sampler>,
    clReleaseSampler => release::<Sampler>,
    clGetSamplerInfo => get_info::<Sampler>,
    clCreateProgramWithSource => program::create_with_source,
    clCreateProgramWithBinary => program::create_with_binary,
    clRetainProgram => retain::<Program>,
    clReleaseProgram => release::<Program>,
    clBuildProgram => program::build,
    clUnloadCompiler => platform::unload_compiler,
    clGetProgramInfo => program::get_info,
    clGetProgramBuildInfo => program::get_build_info,
    clCreateKernel => kernel::create,
    clCreateKernelsInProgram => kernel::create_all,
    clRetainKernel => retain::<Kernel>,
    clReleaseKernel => release::<Kernel>,
    clSetKernelArg => kernel::set_arg,
    clGetKernelInfo => get_info::<Kernel>,
    clGetKernelWorkGroupInfo => kernel::get_work_group_info,
    clWaitForEvents => event::wait,
    clGetEventInfo => get_info::<Event>,
    clRetainEvent => retain::<Event>,
    clReleaseEvent => release::<Event>,
    clGetEventProfilingInfo => event::get_profiling_info,
    clFlush => queue::flush,
    clFinish => queue::finish,
    clEnqueueReadBuffer => buffer::enqueue_transfer::<READ>,
    clEnqueueWriteBuffer => buffer::enqueue_transfer::<WRITE>,
    clEnqueueCopyBuffer => buffer::enqueue_copy,
    clEnqueueReadImage => image_transfer::enqueue_transfer::<READ>,
    clEnqueueWriteImage => image_transfer::enqueue_transfer::<WRITE>,
    clEnqueueCopyImage => image_transfer::enqueue_copy,
    clEnqueueCopyImageToBuffer => image_transfer::enqueue_copy_to_buffer,
    clEnqueueCopyBufferToImage => image_transfer::enqueue_copy_from_buffer,
    clEnqueueMapBuffer => buffer::enqueue_map,
    clEnqueueMapImage => image_transfer::enqueue_map,
    clEnqueueUnmapMemObject => memory::enqueue_unmap,
    clEnqueueNDRangeKernel => launch::enqueue_nd_range,
    clEnqueueTask => launch::enqueue_task,
    clEnqueueNativeKernel => launch::enqueue_native,
    clEnqueueMarker => queue::enqueue_marker,
    clEnqueueWaitForEvents => queue::enqueue_wait_for_events,
    clEnqueueBarrier => queue::enqueue_barrier,
    clGetExtensionFunctionAddress => function_address,
    clCreateFromGLBuffer => absent::create_from_gl_object,
    clCreateFromGLTexture2D => absent::create_from_gl_texture,
    clCreateFromGLTexture3D => absent::create_from_gl_texture,
    clCreateFromGLRenderbuffer => absent::create_from_gl_object,
    clGetGLObjectInfo => absent::get_gl_object_info,
    clGetGLTextureInfo => absent::get_gl_texture_info,
    clEnqueueAcquireGLObjects => absent::enqueue_shared_objects,
    clEnqueueReleaseGLObjects => absent::enqueue_shared_objects,
    clGetGLContextInfoKHR => absent::get_gl_context_info,
    clGetDeviceIDsFromD3D10KHR => absent::get_d3d_devices,
    clCreateFromD3D10BufferKHR => absent::create_from_d3d_buffer,
    clCreateFromD3D10Texture2DKHR => absent::create_from_d3d_texture,
    clCreateFromD3D10Texture3DKHR => absent::create_from_d3d_texture,
    clEnqueueAcquireD3D10ObjectsKHR => absent::enqueue_shared_objects,
    clEnqueueReleaseD3D10ObjectsKHR => absent::enqueue_shared_objects,
    clSetEventCallback => event::set_callback,
    clCreateSubBuffer => buffer::create_sub_buffer,
    clSetMemObjectDestructorCallback => memory::set_destructor_callback,
    clCreateUserEvent => event::create_user,
    clSetUserEventStatus => event::set_user_status,
    clEnqueueReadBufferRect => buffer::enqueue_transfer_rect::<READ>,
    clEnqueueWriteBufferRect => buffer::enqueue_transfer_rect::<WRITE>,
    clEnqueueCopyBufferRect => buffer::enqueue_copy_rect,
    clCreateSubDevicesEXT => absent::create_sub_devices_ext,
    clRetainDeviceEXT => retain::<Device>,
    clReleaseDeviceEXT => release::<Device>,
    clCreateEventFromGLsyncKHR => absent::create_event_from_gl_sync,
    clCreateSubDevices => device::create_sub_devices,
    clRetainDevice => retain::<Device>,
    clReleaseDevice => release::<Device>,
    clCreateImage => image::create,
    clCreateProgramWithBuiltInKernels => program::create_with_built_in_kernels,
    clCompileProgram => program::compile,
    clLinkProgram => program::link,
    clUnloadPlatformCompiler => platform::unload_platform_compiler,
    clGetKernelArgInfo => kernel::get_arg_info,
    clEnqueueFillBuffer => buffer::enqueue_fill,
    clEnqueueFillImage => image_transfer::enqueue_fill,
    clEnqueueMigrateMemObjects => memory::enqueue_migrate,
    clEnqueueMarkerWithWaitList => queue::enqueue_marker_with_wait_list,
    clEnqueueBarrierWithWaitList => queue::enqueue_barrier_with_wait_list,
    clGetExtensionFunctionAddressForPlatform => platform::function_address,
    clCreateFromGLTexture => absent::create_from_gl_texture,
    clGetDeviceIDsFromD3D11KHR => absent::get_d3d_devices,
    clCreateFromD3D11BufferKHR => absent::create_from_d3d_buffer,
    clCreateFromD3D11Texture2DKHR => absent::create_from_d3d_texture,
    clCreateFromD3D11Texture3DKHR => absent::create_from_d3d_texture,
    clCreateFromDX9MediaSurfaceKHR => absent::create_from_dx9_surface,
    clEnqueueAcquireD3D11ObjectsKHR => absent::enqueue_shared_objects,
    clEnqueueReleaseD3D11ObjectsKHR => absent::enqueue_shared_objects,
    clGetDeviceIDsFromDX9MediaAdapterKHR => absent::get_dx9_devices,
    clEnqueueAcquireDX9MediaSurfacesKHR => absent::enqueue_shared_objects,
    clEnqueueReleaseDX9MediaSurfacesKHR => absent::enqueue_shared_objects,
    clCreateFromEGLImageKHR => absent::create_from_egl_image,
    clEnqueueAcquireEGLObjectsKHR => absent::enqueue_shared_objects,
    clEnqueueReleaseEGLObjectsKHR => absent::enqueue_shared_objects,
    clCreateEventFromEGLSyncKHR => absent::create_event_from_egl_sync,
    clCreateCommandQueueWithProperties => queue::create_with_properties,
    clCreatePipe => pipe::create,
    clGetPipeInfo => pipe::get_info,
    clSVMAlloc => svm::alloc,
    clSVMFree => svm::free,
    clEnqueueSVMFree => svm::enqueue_free,
    clEnqueueSVMMemcpy => svm::enqueue_memcpy,
    clEnqueueSVMMemFill => svm::enqueue_fill,
    clEnqueueSVMMap => svm::enqueue_map,
    clEnqueueSVMUnmap => svm::enqueue_unmap,
    clCreateSamplerWithProperties => sampler::create_with_properties,
    clSetKernelArgSVMPointer => svm::set_kernel_arg,
    clSetKernelExecInfo => svm::set_kernel_exec_info,
    clGetKernelSubGroupInfoKHR => sub_group::get_info,
    clCloneKernel => kernel::clone,
    clCreateProgramWithIL => program::create_with_il,
    clEnqueueSVMMigrateMem => svm::enqueue_migrate,
    clGetDeviceAndHostTimer => device::get_device_and_host_timer,
    clGetHostTimer => device::get_host_timer,
    clGetKernelSubGroupInfo => sub_group::get_info,
    clSetDefaultDeviceCommandQueue => queue::set_default_on_device,
    clSetProgramReleaseCallback => absent::set_program_release_callback,
    clSetProgramSpecializationConstant => program::set_specialization_constant,
    clCreateBufferWithProperties => buffer::create_with_properties,
    clCreateImageWithProperties => image::create_with_properties,
    clSetContextDestructorCallback => context::set_destructor_callback,
    clGetKernelSuggestedLocalWorkSize => launch::get_suggested_local_size,
}
