"""Filters of an 8-bit picture, a pixel for each work-item: a median, sharpening and motion."""

import numpy as np

from harness.workload import Array, Blank, Expect, Launch, Rng, Workload

WIDTH, HEIGHT, LIMIT, FRAMES = 1920, 1080, 40, 8


def around(picture: Array) -> Array:
    padded = np.pad(picture.astype(np.int32), 1, "edge")
    return np.stack([padded[y : y + HEIGHT, x : x + WIDTH] for y in range(3) for x in range(3)])


def describe(rng: Rng) -> Workload:
    picture = rng.integers(0, 256, (HEIGHT, WIDTH), np.uint8)
    calm = picture.astype(np.int32)
    calm[1:-1, 1:-1] = np.sort(around(picture), axis=0)[4, 1:-1, 1:-1]
    sharp = np.clip(2 * calm - around(calm).sum(axis=0) // 9, 0, 255)
    moved = np.where(abs(picture - sharp) > LIMIT, 255, (picture + sharp + 1) // 2)

    grid, size = (WIDTH, HEIGHT), (np.int32(WIDTH), np.int32(HEIGHT))
    last = ("picture", "sharp", "moved", np.int32(LIMIT), np.int32(picture.size))
    frame = [
        Launch("median", grid, (32, 8), ("picture", "calm", *size)),
        Launch("sharpen", grid, None, ("calm", "sharp", *size)),
        Launch("motion", (picture.size,), (256,), last),
    ]
    return Workload(
        inputs={"picture": picture},
        outputs={name: Blank(picture.shape, np.uint8) for name in ("calm", "sharp", "moved")},
        launches=frame * FRAMES,
        expect={"moved": Expect(moved.astype(np.uint8))},
    )
