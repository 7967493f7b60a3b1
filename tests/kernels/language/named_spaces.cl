//! options -cl-std=CL3.0 -Werror -Wno-portability
// Written for a device of OpenCL 3.0 without the generic address space.

constant int *constant table = (int[]){1, 2};

int first(private int *p);
int first(int *p) { return *p; }

kernel void unqualified_is_private(void) {
    int pipe = 3, generic = 4;
    int *p = &pipe;
    private int *q = p;
    CHECK(first(q) + generic + table[1] == 9);
}
