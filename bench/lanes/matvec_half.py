"""A matrix-vector product whose matrix is stored as halves."""

import numpy as np
from numpy.typing import DTypeLike

from harness.workload import U32, Blank, Expect, Launch, Rng, Workload, uniform, wide

ROWS, COLUMNS, PASSES = 2048, 2048, 32


def describe(rng: Rng, stored: DTypeLike = np.float16) -> Workload:
    matrix, x = uniform(rng, -1, 1, ROWS, COLUMNS).astype(stored), uniform(rng, -1, 1, COLUMNS)
    # Each of eight sums has a rounding for each of its terms.
    error = (COLUMNS / 8 + 4) * U32 * (abs(wide(matrix)) @ abs(wide(x)))
    return Workload(
        inputs={"matrix": matrix, "x": x},
        outputs={"y": Blank(ROWS, np.float32)},
        launches=[Launch("matvec", (ROWS,), (64,), ("matrix", "x", "y", np.int32(COLUMNS)))]
        * PASSES,
        expect={"y": Expect(wide(matrix) @ wide(x), error)},
        options="-DHALF" if stored == np.float16 else "",
    )
