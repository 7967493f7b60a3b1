//! The functions of extensions, which a loader does not export.

use crate::cl::{H, P};

unsafe extern "system" {
    pub fn clGetExtensionFunctionAddressForPlatform(_: H, _: P) -> P;
}

/// Declares functions that are found by name.
macro_rules! extensions {
    ($($name:ident($($arg:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[allow(clippy::too_many_arguments, reason = "it is the API's")]
        fn $name($($arg: impl $crate::cl::Arg<$type>),*) -> $result {
            let name = concat!(stringify!($name), "\0").as_ptr().cast();
            let platform = $crate::fixture::platform("FerroCL");
            // SAFETY: the function has this signature, and the tests pass what it needs.
            unsafe {
                let address = $crate::extensions::clGetExtensionFunctionAddressForPlatform(platform, name);
                assert!(!address.is_null());
                std::mem::transmute::<P, extern "system" fn($($type),*) -> $result>(address)($($arg.pass()),*)
            }
        }
    )*};
}

pub(crate) use extensions;
