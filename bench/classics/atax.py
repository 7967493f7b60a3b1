"""A matrix and then its transpose times a vector, with a work-item for each row or column."""

import math

import numpy as np

from harness.workload import U32, Expect, Launch, Rng, Workload, uniform, wide

ROWS, COLUMNS, GROUP = 3072, 2560, 32


def describe(rng: Rng) -> Workload:
    a, x = uniform(rng, 0, 1, ROWS, COLUMNS), uniform(rng, 0, 1, COLUMNS)
    shape = (np.int32(ROWS), np.int32(COLUMNS))
    return Workload(
        inputs={"a": a, "x": x},
        outputs={"product": np.zeros(ROWS, np.float32), "y": np.zeros(COLUMNS, np.float32)},
        launches=[
            Launch("along_rows", (ROWS,), (GROUP,), ("a", "x", "product", *shape)),
            Launch("along_columns", (COLUMNS,), (GROUP,), ("a", "product", "y", *shape)),
        ],
        # The terms are positive, and the roundings of each long sum grow as its root.
        expect={"y": Expect(wide(a) @ wide(x) @ wide(a), rtol=4 * math.sqrt(ROWS) * U32)},
    )
