//! run arguments()
//! prints -1 255 1.5 text 18446744073709551615
//! prints 1,2,3 0.5,2.0 ff,1

kernel void arguments(void) {
    printf("%d %d %.1f %s %lu\n", (char)-1, (uchar)255, 1.5f, "text", ULONG_MAX);
    printf("%v3hd %.1v2hlf %v2hhx\n", (short3)(1, 2, 3), (float2)(0.5f, 2), (uchar2)(255, 1));
}
