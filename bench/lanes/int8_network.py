"""Two layers of a quantised network: a convolution of planes of bytes, and a dense one in char4."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

SIZE, PLANES, DEPTH, UNITS, PASSES = 256, 8, 1024, 128, 4
ROWS = PLANES * SIZE * SIZE // DEPTH


def describe(rng: Rng) -> Workload:
    planes = rng.integers(0, 256, (PLANES, SIZE + 2, SIZE + 2), np.uint8)
    filters = rng.integers(-100, 128, (PLANES, PLANES, 3, 3), np.int8)
    weights = rng.integers(-128, 128, (DEPTH // 4, UNITS, 4), np.int8)
    windows = np.lib.stride_tricks.sliding_window_view(planes.astype(np.int32), (3, 3), (1, 2))
    hidden = np.clip(np.einsum("cyxij,pcij->pyx", windows, filters) >> 9, 0, 255)
    sums = hidden.reshape(ROWS, DEPTH) @ weights.transpose(0, 2, 1).reshape(DEPTH, UNITS)
    scores = np.clip(np.trunc(sums / 4096), -128, 127)

    first = ("planes", "filters", "hidden", np.int32(SIZE))
    one_pass = [
        Launch("convolve", (SIZE, SIZE, PLANES), None, first),
        Launch("dense", (UNITS, ROWS), (32, 4), ("hidden", "weights", "scores", np.int32(DEPTH))),
    ]
    return Workload(
        inputs={"planes": planes, "filters": filters, "weights": weights},
        outputs={"hidden": Blank(hidden.shape, np.uint8), "scores": Blank(scores.shape, np.int8)},
        launches=one_pass * PASSES,
        expect={
            "hidden": Expect(hidden.astype(np.uint8)),
            "scores": Expect(scores.astype(np.int8)),
        },
    )
