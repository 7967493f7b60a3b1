//! buffer cells ulong[2700] = 0..2700
//! buffer small uint[20] = 1..21
//! buffer out uint[20]
//! run keeps_registers(cells, small, out)
//! expect out = 1..21

// A function whose stack frame has many pages keeps its caller's registers.

#define THREE(step, n) step(n##0) step(n##1) step(n##2)
#define TEN(step, n) THREE(step, n##0) THREE(step, n##1) THREE(step, n##2) step(n##3)
#define THIRTY(step, n) TEN(step, n##0) TEN(step, n##1) TEN(step, n##2)
#define NINETY(step, n) THIRTY(step, n##0) THIRTY(step, n##1) THIRTY(step, n##2)
#define ALL(step) NINETY(step, 0) NINETY(step, 1) NINETY(step, 2) THIRTY(step, 3) THIRTY(step, 4)

#define READ(n) ulong8 v##n = *next++;
#define WRITE(n) *--next = v##n;

// All 21 KiB are live at once.
__attribute__((noinline)) void reverse(global volatile ulong8 *next) {
    ALL(READ)
    ALL(WRITE)
}

kernel void keeps_registers(global ulong8 *cells, global volatile uint *small, global volatile uint *out) {
#define HOLD(n) uint v##n = *small++;
#define GIVE(n) *out++ = v##n;
    TEN(HOLD, 0) TEN(HOLD, 1)
    reverse(cells);
    TEN(GIVE, 0) TEN(GIVE, 1)
}
