// The integer functions that have no wider type to work in.

#include "library.h"

ulong __mad_sat_ulong(ulong a, ulong b, ulong c)
{
    ulong low = a * b + c;
    return pick((mul_hi(a, b) != 0) | (low < c), ULONG_MAX, low);
}

long __mad_sat_long(long a, long b, long c)
{
    ulong low = (ulong)a * b + c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    return pick(high == (long)low >> 63, (long)low, pick(high < 0, LONG_MIN, LONG_MAX));
}
