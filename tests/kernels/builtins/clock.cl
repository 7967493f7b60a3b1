//! options -cl-std=CL3.0
//! run never_back() global 12 local 6

kernel void never_back(void) {
    ulong first = clock_read_device();
    uint2 second = clock_read_hilo_work_group();
    ulong third = clock_read_sub_group();
    CHECK(first <= upsample(second.hi, second.lo) && upsample(second.hi, second.lo) <= third);
}
