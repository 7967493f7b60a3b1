#define PAIR(a, b) a + b
#define PAIR(a, b) a - b
#define TWICE(a, a)
#define QUOTE(a) #b
#define EDGE ## a
#define GLUE(a, b) a ## b
#define WRONG (1 + nowhere)
#if 1 / 0
#elif 1 +
#elif 0.5
#else
#else
#endif
#endif
#frobnicate
#warning mind the gap
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#include "header.h"
constant int a = 1 PAIR(1), b = GLUE(+, -) 1;
#line 100 "generated.cl"
constant int c = WRONG;
