//! The OpenCL C library, compiled to IR.
