// Only the lanes that reach `printf` print.
//! run some() global 19 local 19
//! prints 0 is even
//! prints 9 is odd
//! prints 18 is even
//! prints once
kernel void some(void) {
    int id = get_global_id(0);
    if (id % 9 == 0) printf("%d is %s\n", id, id & 1 ? "odd" : "even");
    if (id == 5) printf("once\n");
}
