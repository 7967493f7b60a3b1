"""A bilateral filter and a rotation, on images."""

import itertools

import numpy as np

from harness.workload import Blank, Expect, Image, Launch, Rng, Workload, round_up

WIDTH, HEIGHT, RADIUS, SHARP = 900, 600, 2, 4.0


def describe(rng: Rng) -> Workload:
    pixels = rng.integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    centre = pixels / 255
    padded = np.pad(centre, ((RADIUS, RADIUS), (RADIUS, RADIUS), (0, 0)), "edge")
    sums, totals = np.zeros(centre.shape), np.zeros((HEIGHT, WIDTH, 1))
    for dy, dx in itertools.product(range(-RADIUS, RADIUS + 1), repeat=2):
        other = padded[RADIUS + dy :][:HEIGHT, RADIUS + dx :][:, :WIDTH]
        change = ((other - centre)[..., :3] ** 2).sum(axis=2, keepdims=True)
        weight = np.exp(-0.2 * (dx * dx + dy * dy) - SHARP * change)
        sums, totals = sums + weight * other, totals + weight
    covering = round_up(WIDTH, 16), round_up(HEIGHT, 16)
    return Workload(
        inputs={"in": Image(pixels)},
        outputs={
            "clean": Image(Blank(pixels.shape, np.float32)),
            "turned": Image(Blank((WIDTH, HEIGHT, 4), np.float32)),
        },
        launches=[
            Launch(
                "denoise", covering, (16, 16), ("in", "clean", np.int32(RADIUS), np.float32(SHARP))
            ),
            Launch("turn", (HEIGHT, WIDTH), None, ("clean", "turned")),
        ],
        # The weights have the error of their exponents, which reach 14.
        expect={"turned": Expect(np.rot90(sums / totals).copy(), atol=2e-5)},
    )
