// A kernel's `wrong` buffer gets the line of a check that failed. Unlike `CHECK` this adds no
// branch, and so does not change which work-items run together.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define EXPECT(...) (line = (__VA_ARGS__) ? line : __LINE__)
#define REPORT() atomic_max(wrong, line)

#define LANE get_sub_group_local_id()
#define SIZE get_sub_group_size()
#define WIDTH get_max_sub_group_size()
