int in_no_space = 1;
constant int without_value;
constant int twice = 1;
constant int twice = 2;
int changes(int a);
float changes(int a);
constant int not_constant = changes(1);
struct Bits { int field : 3; struct Unknown inside; int same, same; };
union Bits wrong_tag(void);
void variadic(int a, ...);
void (*function_pointer)(void);
short long both(void);
void by_value(half h, global int g);
void read_write_image(read_write image2d_t image);
_Static_assert(sizeof(int) == 8, "int is wide");

kernel int returns(int *p, bool b, size_t s, event_t e) { return 0; }

void helper(int n) {
    local int shared;
    static int counter;
    global int g;
    int variable[n], negative[-1], unsized[];
    int n;
    int list[2] = {[2] = 1};
    int not_a_list[2] = 1;
    shared = counter + variable[0];
}

kernel void k(void) {
    local int initialised = 1;
    image2d_t image;
    Missing *pointer = 0;
}
