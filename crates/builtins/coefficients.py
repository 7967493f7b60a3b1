#!/usr/bin/env python3
"""Writes library/math/coefficients.h: the library's constants and minimax polynomials."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp

mp.prec = 256

Real = Any  # mpmath has no type annotations
Function = Callable[[Real], Real]

GRID_POINTS = 1000


@dataclass(frozen=True)
class Format:
    """A floating-point type."""

    bits: int
    digits: int
    suffix: str

    def nearest(self, value: Real) -> Real:
        return mp.fadd(value, 0, prec=self.digits)

    def literal(self, value: Real) -> str:
        fraction, exponent = float(self.nearest(value)).hex().split("p")
        return f"{fraction.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format(32, 24, "f")
DOUBLE = Format(64, 53, "")


@dataclass(frozen=True)
class Polynomial:
    """Approximates `target`, minimising its error times `weight`: the whole formula's error."""

    name: str
    formula: str
    interval: tuple[Real, Real]
    target: Function
    weight: Function
    terms: int


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """The positions of `count` extremes of alternating sign."""
    peaks = [0]
    for index, error in enumerate(errors):
        if error * errors[peaks[-1]] < 0:
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(polynomial: Polynomial) -> tuple[list[Real], Real]:
    """The best coefficients, highest first, and their error, by Remez's exchange on a grid."""
    low, high = map(mp.mpf, polynomial.interval)
    angles = ((index + mp.mpf(0.5)) / GRID_POINTS for index in range(GRID_POINTS))
    grid = [low + (high - low) * (1 - mp.cospi(angle)) / 2 for angle in angles]
    samples = [(x, polynomial.target(x), abs(polynomial.weight(x))) for x in grid]
    terms = polynomial.terms
    peaks = [int((index + 0.4) * GRID_POINTS / (terms + 1)) for index in range(terms + 1)]
    for _ in range(30):
        reference = [samples[peak] for peak in peaks]
        rows = [
            [*(x**power for power in reversed(range(terms))), (-1) ** row / weight]
            for row, (x, _, weight) in enumerate(reference)
        ]
        *coefficients, level = mp.lu_solve(rows, [y for _, y, _ in reference])
        errors = [(mp.polyval(coefficients, x) - y) * weight for x, y, weight in samples]
        worst = max(map(abs, errors))
        if worst < abs(level) * 1.01:
            return coefficients, worst
        peaks = alternating_peaks(errors, terms + 1)
    raise ArithmeticError(f"{polynomial.name} does not converge")


def exponential(name: str, base: Real, reach: Real, terms: int) -> Polynomial:
    return Polynomial(
        name,
        "base^x = 1 + x P(x)",
        (-reach, reach),
        lambda x: (base**x - 1) / x,
        lambda x: x / base**x,
        terms,
    )


def odd(
    name: str, function: Function, reach: Real, terms: int, known: tuple[Real, ...] = (1,)
) -> Polynomial:
    """The terms of an odd function that follow the `known` first ones."""
    power = 2 * len(known) + 1

    def rest(square: Real) -> Real:
        x = mp.sqrt(square)
        return (function(x) - x * mp.polyval(known[::-1], square)) / x**power

    def weight(square: Real) -> Real:
        return mp.sqrt(square) ** power / function(mp.sqrt(square))

    formula = f"f(x) = {'... + ' if known else ''}x^{power} P(x^2)"
    return Polynomial(name, formula, (0, reach**2), rest, weight, terms)


def power_below_one(name: str, exponent: Real, least: Real, terms: int) -> Polynomial:
    return Polynomial(
        name,
        f"(1 + x)^{float(exponent):.4g} = 1 + x P(x)",
        (least - 1, 0),
        lambda x: ((1 + x) ** exponent - 1) / x,
        lambda x: x / (1 + x) ** exponent,
        terms,
    )


def scaled_erfc(u: Real) -> Real:
    x = 3 * (1 + u) / (1 - u)
    return mp.erfc(x) * mp.exp(x * x) * (x + 3)


def erfc_root(x: Real) -> Real:
    return mp.root(mp.erfc(1 + x), 8)


def stirling_rest(inverse_square: Real) -> Real:
    x = 1 / mp.sqrt(inverse_square)
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def polynomials(real: Format) -> Iterator[tuple[Polynomial, Format]]:
    """The polynomials of the functions on `real`, each with the type that it is evaluated in."""

    def by_type(in_float: int, in_double: int) -> int:
        return in_float if real == FLOAT else in_double

    # The reductions round a product, and so overshoot their intervals a little.
    half = mp.mpf(0.5001)
    eighth_turn = mp.pi / 4 * 1.012
    log_reach = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1) * 1.0001
    erfc_limit = mp.mpf(by_type(11, 28))

    def log_ratio(x: Real) -> Real:
        return 2 * mp.atanh(x)

    shared = [
        exponential("EXP", mp.e, half * mp.ln2, by_type(6, 11)),
        exponential("EXP2", mp.mpf(2), half, by_type(5, 11)),
        exponential("EXP10", mp.mpf(10), half * mp.log10(2), by_type(6, 11)),
        Polynomial(
            "EXPM1",
            "e^x = 1 + x + x^2 P(x)",
            (-half * mp.ln2, half * mp.ln2),
            lambda x: (mp.expm1(x) - x) / x**2,
            lambda x: x**2 / mp.expm1(x),
            by_type(5, 11),
        ),
        odd("LOG_RATIO", log_ratio, log_reach, by_type(3, 7), (2,)),
        odd("SIN", mp.sin, eighth_turn, by_type(3, 6)),
        Polynomial(
            "COS",
            "cos x = 1 + x^2 P(x^2)",
            (0, eighth_turn**2),
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(mp.sqrt(z)),
            by_type(3, 6),
        ),
        odd("ASIN", mp.asin, 0.5, by_type(5, 12)),
        odd("ATAN", mp.atan, 1, by_type(8, 19)),
        odd("SINH", mp.sinh, 1, by_type(3, 7)),
        odd("ERF", mp.erf, 1, by_type(6, 12), ()),
        Polynomial(
            "ERF_TAIL",
            "erf(1 + x) = 1 - P(x)^8",
            (0, by_type(3, 5) + 0.25),
            erfc_root,
            # The second term keeps the far end, where the first all but vanishes, close too.
            lambda x: 8 * erfc_root(x) ** 7 + mp.mpf(10) ** by_type(-5, -11),
            by_type(7, 17),
        ),
        Polynomial(
            "ERFC",
            "erfc x = e^(-x^2) P((x - 3) / (x + 3)) / (x + 3)",
            (-1, (erfc_limit - 3) / (erfc_limit + 3)),
            scaled_erfc,
            lambda u: 1 / scaled_erfc(u),
            by_type(9, 22),
        ),
    ]
    yield from ((polynomial, real) for polynomial in shared)
    if real == FLOAT:
        yield odd("WIDE_LOG2_RATIO", lambda x: log_ratio(x) / mp.ln2, log_reach, 5, ()), DOUBLE
        yield exponential("WIDE_EXP2", mp.mpf(2), half, 6), DOUBLE
        yield power_below_one("FROM_SRGB", mp.mpf(4) / 5, mp.mpf(0.3), 7), real
        yield power_below_one("TO_SRGB", mp.mpf(5) / 3, mp.mpf(0.236), 5), real
        return
    yield odd("LOG_RATIO_TAIL", log_ratio, log_reach, 7, (2, mp.mpf(2) / 3)), real
    gamma = Polynomial(
        "GAMMA",
        "1 / gamma(1 + x) = 1 + x P(x)",
        (-0.5, 0.5),
        lambda x: (mp.rgamma(1 + x) - 1) / x,
        lambda _: 1,
        16,
    )
    stirling = Polynomial(
        "STIRLING",
        "log gamma x = (x - 1/2) log x - x + log sqrt(2 pi) + P(1 / x^2) / x",
        (0, mp.mpf(24) ** -2),
        stirling_rest,
        mp.sqrt,
        4,
    )
    yield from ((gamma, real), (stirling, real))


def constants(real: Format) -> Iterator[tuple[str, Real]]:
    def split(name: str, value: Real, *digits: int) -> Iterator[tuple[str, Real]]:
        """Positive parts that add up to `value`, with these numbers of digits."""
        for part, count in enumerate(digits, 1):
            head = mp.fadd(value, 0, prec=count, rounding="d")
            yield f"{name}_PART{part}", head
            value -= head

    with_rests = {"PI": mp.pi, "LN2": mp.ln2, "LOG10_2": mp.log10(2)}
    if real == DOUBLE:
        with_rests["TWO_THIRDS"] = mp.mpf(2) / 3
    for name, value in with_rests.items():
        yield name, value
        yield f"{name}_REST", value - real.nearest(value)
    yield "INVERSE_PI", 1 / mp.pi
    yield "LOG2_E", 1 / mp.ln2
    yield "LOG2_10", mp.log(10, 2)
    yield "LOG10_E", 1 / mp.ln10
    yield "SQRT_HALF", mp.sqrt(0.5)
    if real == DOUBLE:
        yield "SQRT_TWO_PI", mp.sqrt(2 * mp.pi)
        yield "LOG_SQRT_TWO_PI", mp.log(2 * mp.pi) / 2
    yield from split("HALF_PI", mp.pi / 2, *[real.digits] * 3)
    # The first part leaves room for an exact product with any exponent.
    yield from split("LN2", mp.ln2, real.digits - (9 if real == FLOAT else 12), real.digits)


def macro(head: str, pieces: list[str]) -> str:
    lines = [f"#define {head}", "   "]
    for piece in pieces:
        if len(lines[-1]) + len(piece) > 96:
            lines.append("   ")
        lines[-1] += f" {piece}"
    return " \\\n".join(lines)


def horner(polynomial: Polynomial, real: Format) -> Iterator[str]:
    coefficients, error = remez(polynomial)
    highest, *others = map(real.literal, coefficients)
    pieces = ["mad(x,"] * len(others) + [f"{highest},"] + [f"{literal})," for literal in others]
    pieces[-1] = pieces[-1].rstrip(",")
    yield f"// {polynomial.formula}, to {float(-mp.log(error, 2)):.1f} bits"
    yield macro(f"{polynomial.name}_POLYNOMIAL(x)", pieces)


def two_over_pi(words: int) -> str:
    with mp.workprec(64 * words + 64):
        fixed = int(mp.ldexp(2 / mp.pi, 64 * (words - 1)))
    pieces = [f"{fixed >> 64 * word & (2**64 - 1):#018x}ul," for word in reversed(range(words))]
    return macro("TWO_OVER_PI_WORDS", pieces)


def header() -> Iterator[str]:
    yield "// Written by coefficients.py. Change that script, not this file."
    yield ""
    yield "// 2 / pi, with the binary point after the first word."
    yield two_over_pi(20)
    for real in (FLOAT, DOUBLE):
        yield ""
        yield f"#if REAL_BITS == {real.bits}"
        for name, value in constants(real):
            yield f"#define {name} ({real.literal(value)})"
        for polynomial, evaluated_in in polynomials(real):
            yield from horner(polynomial, evaluated_in)
        yield "#endif"


if __name__ == "__main__":
    text = "".join(f"{line}\n" for line in header())
    (Path(__file__).parent / "library/math/coefficients.h").write_text(text)
