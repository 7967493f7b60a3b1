"""The maths functions against mpmath, and their special values against the C library's.

Run with -s to see each function's greatest error.
"""

import ctypes
import ctypes.util
import itertools
import math
from fractions import Fraction

import numpy as np
import pyopencl as cl
import pytest
from mpmath import mp

mp.prec = 120
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
TYPES = {"float": np.float32, "double": np.float64}
SAMPLES = 60  # of each kind
INF, NAN = math.inf, math.nan


def remainder_by(rounding):
    def remainder(x, y):
        x, y = Fraction(float(x)), Fraction(float(y))
        rest = x - rounding(x / y) * y
        return mp.mpf(rest.numerator) / rest.denominator

    return remainder


def root(x, n):
    return -root(-x, n) if x < 0 and n % 2 else x ** (1 / mp.mpf(n))


def bounded(function, limit=2000):
    """Keeps mpmath from results with enormous exponents, which no type tells apart."""
    return lambda x: function(max(-limit, min(x, limit)))


def power(x, y):
    magnitude = bounded(mp.exp)(y * mp.log(abs(x)))
    return magnitude if x > 0 else magnitude * mp.cospi(y) if y == int(y) else mp.nan


# The specification's bound in ULP, and the exact function. C has all of these.
C_FUNCTIONS = {
    "acos(x)": (4, mp.acos),
    "acosh(x)": (4, mp.acosh),
    "asin(x)": (4, mp.asin),
    "asinh(x)": (4, mp.asinh),
    "atan(x)": (5, mp.atan),
    "atan2(x, y)": (6, mp.atan2),
    "atanh(x)": (5, mp.atanh),
    "cbrt(x)": (2, lambda x: root(x, 3)),
    "ceil(x)": (0, mp.ceil),
    "cos(x)": (4, mp.cos),
    "cosh(x)": (4, bounded(mp.cosh)),
    "erf(x)": (16, bounded(mp.erf)),
    "erfc(x)": (16, bounded(mp.erfc)),
    "exp(x)": (3, bounded(mp.exp)),
    "exp2(x)": (3, bounded(lambda x: mp.power(2, x))),
    "expm1(x)": (3, bounded(mp.expm1)),
    "fdim(x, y)": (0.5, lambda x, y: max(x - y, 0)),
    "floor(x)": (0, mp.floor),
    "fmod(x, y)": (0, remainder_by(math.trunc)),
    "hypot(x, y)": (4, mp.hypot),
    # The specification sets no bound, and ours leaves out the zeros among the negative numbers.
    "lgamma(x)": (16, lambda x: mp.nan if -24 < x < -1 else mp.loggamma(x).real),
    "log(x)": (3, mp.log),
    "log10(x)": (3, mp.log10),
    "log1p(x)": (2, mp.log1p),
    "log2(x)": (3, lambda x: mp.log(x, 2)),
    "logb(x)": (0, lambda x: mp.frexp(x)[1] - 1),
    "pow(x, y)": (16, power),
    "remainder(x, y)": (0, remainder_by(round)),
    "rint(x)": (0, mp.nint),
    "round(x)": (0, lambda x: mp.sign(x) * mp.floor(abs(x) + 0.5)),
    "sin(x)": (4, mp.sin),
    "sinh(x)": (4, bounded(mp.sinh)),
    "sqrt(x)": (0.5, mp.sqrt),
    "tan(x)": (5, mp.tan),
    "tanh(x)": (5, bounded(mp.tanh)),
    "tgamma(x)": (16, bounded(mp.gamma)),
    "trunc(x)": (0, lambda x: mp.sign(x) * mp.floor(abs(x))),
}
FUNCTIONS = C_FUNCTIONS | {
    "acospi(x)": (5, lambda x: mp.acos(x) / mp.pi),
    "asinpi(x)": (5, lambda x: mp.asin(x) / mp.pi),
    "atan2pi(x, y)": (6, lambda x, y: mp.atan2(x, y) / mp.pi),
    "atanpi(x)": (5, lambda x: mp.atan(x) / mp.pi),
    "cospi(x)": (4, mp.cospi),
    "exp10(x)": (3, bounded(lambda x: mp.power(10, x))),
    "ldexp(x, n)": (0.5, lambda x, n: mp.ldexp(x, int(n))),
    "pown(x, n)": (16, power),
    "powr(x, y)": (16, lambda x, y: power(x, y) if x > 0 else mp.nan),
    "rootn(x, n)": (16, root),
    "rsqrt(x)": (2, lambda x: 1 / mp.sqrt(x)),
    "sinpi(x)": (4, mp.sinpi),
    "tanpi(x)": (6, lambda x: mp.sinpi(x) / mp.cospi(x)),
}

# What the specification prescribes beyond C: the arguments, then the result.
EDGE_CASES = {
    "acospi(x)": [(1, 0.0), (-1, 1), (2, NAN)],
    "asinpi(x)": [(-0.0, -0.0), (1, 0.5), (-2, NAN)],
    "atan2pi(x, y)": [(-0.0, -0.0, -1), (0, 0, 0.0), (-1, 0, -0.5), (INF, -INF, 0.75)],
    "atanpi(x)": [(-0.0, -0.0), (-INF, -0.5)],
    "cospi(x)": [(0, 1), (0.5, 0.0), (-1.5, 0.0), (INF, NAN)],
    "exp10(x)": [(-INF, 0.0), (INF, INF), (NAN, NAN)],
    "pown(x, n)": [(NAN, 0, 1), (-0.0, -3, -INF), (-0.0, -2, INF), (-0.0, 3, -0.0)],
    "powr(x, y)": [(2, 0, 1), (-0.0, -1, INF), (-1, 2, NAN), (0, 0, NAN), (1, INF, NAN)],
    "rootn(x, n)": [(-0.0, -3, -INF), (-0.0, 2, 0.0), (-1, 2, NAN), (1, 0, NAN)],
    "sinpi(x)": [(-0.0, -0.0), (3, 0.0), (-3, -0.0), (INF, NAN)],
    "tanpi(x)": [(2, 0.0), (-2, -0.0), (3, -0.0), (2.5, INF), (3.5, -INF), (-0.5, -INF)],
}


def evaluate(queue, call, real, x, y, options=""):
    """The expression `call` of x, y and n = (int)y, for each pair."""
    source = f"""
        kernel void each(global {real} *xs, global {real} *ys) {{
            {real} x = xs[get_global_id(0)], y = ys[get_global_id(0)];
            int n = y;
            xs[get_global_id(0)] = {call};
        }}"""
    flags = cl.mem_flags.COPY_HOST_PTR
    arrays = [np.array(values, TYPES[real]) for values in (x, y)]
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in arrays]
    program = cl.Program(queue.context, source).build(options, cache_dir=False)
    program.each(queue, arrays[0].shape, None, *buffers)
    cl.enqueue_copy(queue, arrays[0], buffers[0])
    return arrays[0].tolist()


def samples(real, random):
    """Finite numbers other than zero, of every size and near the places that are hard."""
    info = np.finfo(TYPES[real])

    def signed_powers(low, high):
        return np.exp2(random.uniform(low, high, SAMPLES)) * random.choice([-1, 1], SAMPLES)

    kinds = [
        *(random.uniform(-reach, reach, SAMPLES) for reach in (1, 4, 30, 0.75 * info.maxexp)),
        signed_powers(info.minexp - info.nmant, info.minexp),
        signed_powers(info.minexp, info.maxexp - 0.01),
        signed_powers(-30, 45),
        1 + signed_powers(-info.nmant, -1),
        np.ceil(abs(signed_powers(0, 42))) * (np.pi / 2),
    ]
    return random.permutation(np.concatenate(kinds).astype(TYPES[real])).tolist()


def ulps(result, exact, real):
    """The error of `result`. An infinity counts as the number after the greatest."""
    info = np.finfo(TYPES[real])
    if math.isnan(result):
        return INF
    limit = mp.ldexp(1, info.maxexp)
    result, exact = (max(-limit, min(mp.mpf(value), limit)) for value in (result, exact))
    exponent = max(mp.frexp(exact)[1] - 1, info.minexp) if exact else info.minexp
    return float(mp.ldexp(abs(result - exact), info.nmant - exponent))


def arity(call):
    return call.count(",") + 1


def same(a, b):
    return repr(float(a)) == repr(float(b))


@pytest.mark.parametrize("real", TYPES)
@pytest.mark.parametrize("call", FUNCTIONS)
def test_error_is_within_the_bound(queue, call, real):
    bound, function = FUNCTIONS[call]
    random = np.random.default_rng(1)
    xs, ys = samples(real, random), samples(real, random)
    if call.endswith("n)"):
        ys = [int(math.fmod(y, 1100)) or 3 for y in ys]
    errors = []
    for x, y, result in zip(xs, ys, evaluate(queue, call, real, xs, ys), strict=True):
        try:
            exact = mp.mpmathify(function(*map(mp.mpf, (x, y)[: arity(call)])))
        except (ValueError, ZeroDivisionError):
            continue  # a pole
        if isinstance(exact, mp.mpc):
            assert math.isnan(result), (x, y)
        elif mp.isfinite(exact):
            errors.append((ulps(result, exact, real), x, y))
    print(f"{real} {call}: {max(errors)[0]:.2f} ULP")
    assert len(errors) > SAMPLES
    assert max(errors)[0] <= bound, max(errors)


@pytest.mark.parametrize("real", TYPES)
@pytest.mark.parametrize("call", C_FUNCTIONS)
def test_special_values_are_those_of_c(queue, call, real):
    function = getattr(LIBM, call.split("(")[0] + ("f" if real == "float" else ""))
    function.restype = ctypes.c_float if real == "float" else ctypes.c_double
    function.argtypes = [function.restype] * arity(call)
    values = [sign * value for value in (0.0, 0.25, 1, 2, 3, INF, NAN) for sign in (1, -1)]
    xs, ys = zip(*itertools.product(values, values), strict=True)
    for x, y, result in zip(xs, ys, evaluate(queue, call, real, xs, ys), strict=True):
        expected = function(*(x, y)[: arity(call)])
        exact = expected in (0, 1, -1, INF, -INF) or math.isnan(expected)
        close = result == pytest.approx(expected, rel=1e-5)
        assert same(result, expected) if exact else close, (x, y, result, expected)


@pytest.mark.parametrize("real", TYPES)
@pytest.mark.parametrize("call", EDGE_CASES)
def test_edge_cases_are_as_specified(queue, call, real):
    cases = EDGE_CASES[call]
    results = evaluate(queue, call, real, [case[0] for case in cases], [case[-2] for case in cases])
    for case, result in zip(cases, results, strict=True):
        assert same(result, case[-1]), (case, result)


@pytest.mark.parametrize(
    ("call", "options"),
    [(f"native_{name}(x)", "") for name in ("sin", "cos", "tan", "exp", "log2", "rsqrt")]
    + [("native_powr(x, y)", ""), ("half_powr(x, y)", ""), ("pow(x, y)", "-cl-fast-relaxed-math")],
)
def test_quick_variants_are_close(queue, call, options):
    function = FUNCTIONS[call.removeprefix("native_").removeprefix("half_")][1]
    random = np.random.default_rng(2)
    xs, ys = random.uniform(0.01, 9, (2, SAMPLES)).astype(np.float32).tolist()
    for x, y, result in zip(xs, ys, evaluate(queue, call, "float", xs, ys, options), strict=True):
        assert ulps(result, function(*map(mp.mpf, (x, y)[: arity(call)])), "float") <= 64


@pytest.mark.parametrize("call", ["atan(x)", "atan2(x, y)"])
def test_steep_angles_do_not_lean_to_one_side(queue, call):
    xs = np.linspace(2, 10, 500, dtype=np.float32)
    results = evaluate(queue, call, "float", xs.tolist(), [1] * len(xs))
    errors = (results - np.arctan(xs.astype(float))) / np.spacing(np.float32(1))
    assert abs(errors.mean()) < 0.1
