//! without cl_khr_fp64 cl_khr_fp16 __opencl_c_images __opencl_c_generic_address_space
#if defined cl_khr_fp64 || defined DBL_MAX || defined HALF_MAX || defined __IMAGE_SUPPORT__
#error a macro of a missing feature
#endif
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
_Static_assert(sizeof 1.0 == 4, "a constant is a float");

kernel void images(read_only image2d_t image) {}
kernel void numbers(global half *h) {
    double d;
    double4 v;
    half x;
    *h = 1.0h;
    __generic int *p;
}
