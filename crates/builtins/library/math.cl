// The functions of one floating-point type: float if REAL_BITS is 32, double if it is 64.

#include "math/real.h"

#include "math/parts.cl"
#include "math/simple.cl"
#include "math/remainder.cl"
#include "math/exponential.cl"
#include "math/logarithm.cl"
#include "math/power.cl"
#include "math/trigonometric.cl"
#include "math/inverse_trigonometric.cl"
#include "math/hyperbolic.cl"
#include "math/error_function.cl"
#include "math/gamma.cl"
#include "math/half.cl"
#include "math/geometric.cl"
