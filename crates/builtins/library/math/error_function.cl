// The error function and its complement.

// erfc a, for a >= 0. The square is kept exact, as the exponential would magnify its rounding.
static real upper_tail(real a)
{
    a = at_most(a, BY_TYPE(11.0f, 28.0));
    real inverse = 1 / (a + 3), u = (a - 3) * inverse, square = a * a;
    return exp_of_sum(-square, fma(-a, a, square), ERFC_POLYNOMIAL(u) * inverse);
}

// Only the tail's absolute error matters here, so a polynomial's power can stand for it.
real EXPORT(erf)(real x)
{
    real z = x * x, beyond = at_most(fabs(x), BY_TYPE(4.25f, 6.25)) - 1;
    real root = ERF_TAIL_POLYNOMIAL(beyond), square = root * root, fourth = square * square;
    return pick(z < 1, x * ERF_POLYNOMIAL(z), copysign(mad(-fourth, fourth, (real)1), x));
}

real EXPORT(erfc)(real x)
{
    real tail = pick(x == 0, (real)1, upper_tail(fabs(x)));
    return pick(x < 0, 2 - tail, tail);
}
