"""A layer of a language model whose weights and activations are both blocks of bytes."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload, uniform, wide

ROWS, BLOCKS, TOKENS = 2048, 128, 16


def describe(rng: Rng) -> Workload:
    scales = uniform(rng, 0.001, 0.002, ROWS, BLOCKS, 1)
    values = rng.integers(-127, 128, (ROWS, BLOCKS, 32), np.int8)
    weights = np.concatenate([scales.view(np.int8), values], axis=2)
    # The activations lie on their levels, so that no rounding is in doubt.
    levels = rng.integers(-127, 128, (BLOCKS, 32))
    levels[:, 5] = 127
    x = (levels * uniform(rng, 0.005, 0.01, BLOCKS, 1)).astype(np.float32)
    terms = (values * wide(scales) * x).sum(axis=2)
    token = [
        Launch("quantise", (BLOCKS,), None, ("x", "rounded")),
        Launch("multiply", (ROWS,), None, ("weights", "rounded", "y", np.int32(BLOCKS))),
    ]
    return Workload(
        inputs={"weights": weights, "x": x},
        outputs={"rounded": Blank((BLOCKS, 36), np.int8), "y": Blank(ROWS, np.float32)},
        launches=token * TOKENS,
        # The textbook bound for a sum of 128 terms.
        expect={"y": Expect(terms.sum(axis=1), atol=1e-5 * np.abs(terms).sum(axis=1))},
    )
