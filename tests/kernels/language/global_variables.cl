//! options -cl-std=CL3.0
//! run start()
//! run count() global 64
//! run finish()

int zero, tentative;
int tentative = 5;
int tentative;
extern global int later[3];
static float4 vector = (float4)(1, 2, 3, 4);
const int size = 2;
struct Link { int value; struct Link *next; } links[size] = {{1, &links[1]}, {2, links}};
global int *to_later = later + 1;
global int *constant fixed = &tentative;
constant char *text = "abc";
int *literal = (int[]){7, 8};
atomic_int counter = ATOMIC_VAR_INIT(10);
bool flag = 2;
int later[] = {10, 20, 30};

int next(void) {
    static int calls;
    return ++calls;
}

kernel void start(void) {
    CHECK(zero == 0 && tentative == 5 && vector.z == 3 && flag == 1);
    CHECK(links[0].next->next == links && links->next->value == 2);
    CHECK(*to_later == 20 && *fixed == 5 && text[1] == 'b' && literal[1]++ == 8);
    CHECK(next() == 1);
    tentative = 6;
    vector.yw = 0;
    to_later++;
}

kernel void count(void) { atomic_fetch_add(&counter, 1); }

kernel void finish(void) {
    extern int zero;
    CHECK(zero == 0 && *fixed == 6 && vector.x + vector.y == 1 && *to_later == 30);
    CHECK(next() == 2 && literal[1] == 9 && atomic_load(&counter) == 74);
}
