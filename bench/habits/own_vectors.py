"""Kernels that were vectorised by hand, in float8, float4 and double4."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload, uniform, wide

BLOCKS, LENGTH, CENTRES, POINTS, TERMS, PASSES = 1 << 14, 256, 16, 1 << 18, 40, 8


def describe(rng: Rng) -> Workload:
    blocks, steps = uniform(rng, -1, 1, BLOCKS, 8, 8), np.arange(8)
    basis = (np.cos(np.outer(steps, steps + 0.5) * np.pi / 8) / 2).astype(np.float32)
    rows = wide(blocks).reshape(-1, LENGTH)
    squares = (rows**2).sum(axis=1)
    distances = squares[:, None] + squares[:CENTRES] - 2 * rows @ rows[:CENTRES].T
    points, terms = rng.uniform(-1, 1, POINTS), rng.uniform(-1, 1, TERMS)
    sizes = np.int32(LENGTH // 4), np.int32(CENTRES)
    one_pass = [
        Launch("transform", (BLOCKS,), None, ("blocks", "basis", "transposed", "spectra")),
        Launch("distances", (len(rows),), None, ("blocks", "distances", *sizes)),
        Launch("series", (POINTS // 4,), None, ("points", "terms", "values", np.int32(TERMS))),
    ]
    return Workload(
        inputs={
            "blocks": blocks,
            "basis": basis,
            "transposed": basis.T.copy(),
            "points": points,
            "terms": terms,
        },
        outputs={
            "spectra": Blank(blocks.shape, np.float32),
            "distances": Blank(distances.shape, np.float32),
            "values": Blank(POINTS, np.float64),
        },
        launches=one_pass * PASSES,
        # Each bound is that of a sum of so many terms of this size, in any order.
        expect={
            "spectra": Expect(wide(basis) @ blocks @ basis.T, atol=2e-5),
            "distances": Expect(distances, atol=1e-9, rtol=2e-5),
            "values": Expect(np.polynomial.chebyshev.chebval(points, terms), atol=1e-11),
        },
    )
