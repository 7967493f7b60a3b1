//! Entry points of features that the device lacks. Loaders call through the table unchecked, so
//! each needs a function of the right signature. They answer as the specification's appendix H says.

use std::ffi::c_void;

use ferrocl_runtime::{Context, Device, Memory, Platform, Program, Queue};

use crate::args::Out;
use crate::cl;
use crate::handle::{Handle, Object};
use crate::status::{Code, Result, refusal, status};

/// Any pointer.
type P = *const c_void;

/// Refuses a call, unless its first argument is wrong already.
fn lack<T: Object>(object: Handle<T>, code: Code) -> Result {
    object.get()?;
    Err(refusal!(code, "the device does not have this feature"))
}

/// Defines functions that return a status. Each line has the type of the first argument's object,
/// and the types of the other arguments.
macro_rules! refuse {
    ($code:expr => $($name:ident($object:ty $(, $arg:ty)*);)*) => {$(
        pub extern "system" fn $name(object: Handle<$object> $(, _: $arg)*) -> i32 {
            status(|| lack(object, $code))
        }
    )*};
}

/// Defines functions that make no object, and give their status through a last argument.
macro_rules! refuse_to_create {
    ($($name:ident($($arg:ty),*);)*) => {$(
        pub extern "system" fn $name(context: Handle<Context>, $(_: $arg,)* code: Out<i32>) -> P {
            code.put(status(|| lack(context, cl::INVALID_OPERATION)));
            std::ptr::null()
        }
    )*};
}

refuse! { cl::INVALID_OPERATION =>
    set_program_release_callback(Program, P, P);
    create_sub_devices_ext(Device, P, u32, P, P);
    enqueue_shared_objects(Queue, u32, P, u32, P, P);
    get_d3d_devices(Platform, u32, P, u32, u32, P, P);
    get_dx9_devices(Platform, u32, P, P, u32, u32, P, P);
}

refuse! { cl::INVALID_GL_OBJECT =>
    get_gl_object_info(Memory, P, P);
    get_gl_texture_info(Memory, u32, usize, P, P);
}

refuse_to_create! {
    create_from_gl_object(u64, u32);
    create_from_gl_texture(u64, u32, i32, u32);
    create_event_from_gl_sync(P);
    create_from_d3d_buffer(u64, P);
    create_from_d3d_texture(u64, P, u32);
    create_from_dx9_surface(u64, u32, P, u32);
    create_from_egl_image(P, P, u64, P);
    create_event_from_egl_sync(P, P);
}

pub extern "system" fn get_gl_context_info(_: P, _: u32, _: usize, _: P, _: P) -> i32 {
    cl::INVALID_OPERATION.0
}
