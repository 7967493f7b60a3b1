//! The OpenCL API, through a loader.
