"""The maths library in double: spherical trigonometry, and a density with lgamma, erfc and pow."""

import math

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

COUNT, PASSES, HOME = 1 << 18, 4, np.array([0.9, 0.2])


def describe(rng: Rng) -> Workload:
    places = rng.uniform((-0.7, -2.0), (0.7, 2.0), (COUNT, 2))
    p, east = places[:, 0], places[:, 1] - HOME[1]
    a = np.sin((p - HOME[0]) / 2) ** 2 + np.cos(p) * np.cos(HOME[0]) * np.sin(east / 2) ** 2
    north = np.cos(HOME[0]) * np.sin(p) - np.sin(HOME[0]) * np.cos(p) * np.cos(east)
    ways = 2 * np.arcsin(np.sqrt(a)) + abs(np.arctan2(np.sin(east) * np.cos(p), north))

    x, shape = 4 + places.T
    density = x ** (shape - 1) * np.exp(-x - np.vectorize(math.lgamma)(shape))
    rest = np.vectorize(math.erfc)(x / 4) + np.cbrt(x) + np.tanh(np.hypot(x, shape) / 8)
    one_pass = [
        Launch("bearings", (COUNT,), None, ("places", "ways", HOME)),
        Launch("densities", (COUNT,), (128,), ("places", "sums")),
    ]
    return Workload(
        inputs={"places": places},
        outputs={name: Blank(COUNT, np.float64) for name in ("ways", "sums")},
        launches=one_pass * PASSES,
        # Each result is a few dozen roundings of numbers near 1.
        expect={
            "ways": Expect(ways, 1e-13),
            "sums": Expect(density + np.log1p(density) + rest, 1e-13),
        },
    )
