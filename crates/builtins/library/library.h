// What every unit of the library starts with.

// An operation is fused only where the source says `fma` (it must be) or `mad` (it may be).
#pragma OPENCL FP_CONTRACT OFF

// Marks a path that few arguments take. It is compiled once, and skipped unless a lane needs it.
#define RARE __attribute__((noinline))

// `condition ? a : b` with no branch: both sides are computed.
#define pick(condition, a, b) __ir_select(condition, a, b)
