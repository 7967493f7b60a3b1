"""Two 3x3 blurs that are written in vectors of 16 pixels: of bytes, and of 16-bit numbers."""

import numpy as np

from harness.workload import Array, Blank, Expect, Launch, Rng, Workload

WIDTH, HEIGHT, FRAMES = 1920, 1080, 24


def weighted(picture: Array, middle: int) -> Array:
    p = picture.astype(np.int32)
    p = p[:-2] + middle * p[1:-1] + p[2:]
    return np.asarray(p[:, :-2] + middle * p[:, 1:-1] + p[:, 2:])


def describe(rng: Rng) -> Workload:
    small = rng.integers(0, 256, (HEIGHT + 2, WIDTH + 2), np.uint8)
    large = rng.integers(0, 4096, small.shape, np.uint16)
    grid, width = (WIDTH // 16, HEIGHT), np.int32(WIDTH)
    return Workload(
        inputs={"small": small, "large": large},
        outputs={
            "soft": Blank((HEIGHT, WIDTH), np.uint8),
            "mean": Blank((HEIGHT, WIDTH), np.uint16),
        },
        launches=[Launch("blur8", grid, None, ("small", "soft", width))] * FRAMES
        + [Launch("blur16", grid, None, ("large", "mean", width))] * FRAMES,
        expect={
            "soft": Expect(((weighted(small, 2) + 8) >> 4).astype(np.uint8)),
            "mean": Expect((weighted(large, 1) // 9).astype(np.uint16)),
        },
    )
