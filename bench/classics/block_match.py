"""Motion estimation by sums of absolute differences, on bytes at clamped coordinates."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

WIDTH, HEIGHT, RANGE, GROUP = 176, 144, 16, 64


def describe(rng: Rng) -> Workload:
    frame, reference = rng.integers(0, 256, (2, HEIGHT, WIDTH), dtype=np.uint8)
    edged, side = np.pad(reference, RANGE, "edge").astype(np.int32), 2 * RANGE + 1
    sums = np.zeros((HEIGHT // 4, WIDTH // 4, side, side), np.uint16)
    for y, x in np.ndindex(side, side):
        difference = np.abs(frame - edged[y : y + HEIGHT, x : x + WIDTH])
        sums[..., y, x] = difference.reshape(HEIGHT // 4, 4, WIDTH // 4, 4).sum(axis=(1, 3))

    arguments = ("frame", "reference", "sums", np.int32(WIDTH), np.int32(HEIGHT))
    return Workload(
        inputs={"frame": frame, "reference": reference},
        outputs={"sums": Blank(sums.shape, np.uint16)},
        launches=[Launch("differences", (WIDTH // 4 * GROUP, HEIGHT // 4), (GROUP, 1), arguments)],
        expect={"sums": Expect(sums)},
        options=f"-DRANGE={RANGE}",
    )
