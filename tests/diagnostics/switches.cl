//! options -Wall -Wno-division-by-zero -Werror=empty-body -Wnot-one-of-ours
#define TILE 8
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmacro-redefined"
#define TILE 16
#pragma GCC diagnostic pop
#define TILE 32
#pragma message("tiles of " "32")

kernel void k(global int *o) {
    o[0] = o[1] / 0;
    o[0] = o[1] && o[2] || o[3];
    if (o[0]);
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wunused\"")
    o[0] == 1;
    _Pragma("clang diagnostic pop")
    o[0] == 2;
#pragma clang diagnostic error "-Wformat"
    printf("%d");
#pragma clang diagnostic warning "-Wempty-body"
    if (o[1]);
}
