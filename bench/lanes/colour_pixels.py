"""Colour pictures of bytes: packed RGB to YCbCr, and blending and shrinking in uchar4."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

WIDTH, HEIGHT, FRAMES = 1280, 720, 12
MATRIX = np.array([[77, 150, 29], [-43, -84, 127], [127, -106, -21]])


def describe(rng: Rng) -> Workload:
    rgb = rng.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    top, bottom = rng.integers(0, 256, (2, HEIGHT, WIDTH, 4), np.uint8)
    ycc = (rgb @ MATRIX.T >> 8) + np.array([0, 128, 128])
    alpha = top[..., 3:].astype(np.int32)
    mixed = (top * alpha + bottom * (255 - alpha)) // 255
    bright = np.minimum((mixed + top + 1) // 2 + np.array([30, 20, 10, 0]), 255)
    sums = bright.reshape(HEIGHT // 2, 2, WIDTH // 2, 2, 4).sum(axis=(1, 3))
    small = sums @ np.array([1, 2, 1, 0]) // 16

    pixels = (WIDTH * HEIGHT,)
    frame = [
        Launch("to_ycc", pixels, None, ("rgb", "ycc")),
        Launch("over", pixels, None, ("top", "bottom", "mixed")),
        Launch("brighten", pixels, (128,), ("mixed", "top", "bright")),
        Launch("thumbnail", small.shape[::-1], None, ("bright", "small", np.int32(WIDTH))),
    ]
    results = {"ycc": ycc, "mixed": mixed, "bright": bright, "small": small}
    return Workload(
        inputs={"rgb": rgb, "top": top, "bottom": bottom},
        outputs={name: Blank(values.shape, np.uint8) for name, values in results.items()},
        launches=frame * FRAMES,
        expect={name: Expect(values.astype(np.uint8)) for name, values in results.items()},
    )
