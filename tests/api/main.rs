//! The OpenCL API, through the system's loader. This program is linked to the loader, as most
//! applications are, so that the loader's `cl` names are in scope when the driver is bound.

#![expect(unsafe_code)]
#![expect(clippy::print_stdout, reason = "child processes report by printing")]

mod buffers;
mod cl;
mod command_buffers;
mod device_enqueue;
mod disorder;
mod emulation;
mod endurance;
mod events;
mod extensions;
mod features;
mod fixture;
mod fork;
mod groups;
mod handles;
mod hosts;
mod images;
mod kernels;
mod launch_reuse;
mod loader;
mod misuse;
mod process;
mod profiles;
mod programs;
mod rules;
mod spirv;
mod svm;
mod unified;
mod vendors;
