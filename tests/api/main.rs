//! The OpenCL API, through the system's loader. This program is linked to the loader, as most
//! applications are, so that the loader's `cl` names are in scope when the driver is bound.

#![expect(unsafe_code)]

mod buffers;
mod cl;
mod events;
mod fixture;
mod handles;
mod images;
mod kernels;
mod loader;
mod process;
mod programs;
mod vendors;
