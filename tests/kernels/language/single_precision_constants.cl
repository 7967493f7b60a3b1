//! options -cl-single-precision-constant -cl-fast-relaxed-math -cl-std=CL3.0
kernel void options(void) {
    CHECK(sizeof 0.1 == 4 && 0.1 == 0.1f);
    CHECK(__FAST_RELAXED_MATH__ && __OPENCL_C_VERSION__ == 300 && __opencl_c_int64);
}
