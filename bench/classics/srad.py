"""Anisotropic diffusion of a speckled image, with divisions and tables of neighbours."""

import numpy as np

from harness.workload import U32, Blank, Expect, Launch, Rng, Workload, round_up, uniform, wide

ROWS, COLUMNS, STEPS, GROUP = 502, 458, 16, 256
SPECKLE, RATE = 0.0625, 0.5
DIFFERENCES = ("to_north", "to_south", "to_west", "to_east")


def describe(rng: Rng) -> Workload:
    start = uniform(rng, 1, 2.75, ROWS, COLUMNS)
    north, south, west, east = (
        np.clip(np.arange(count, dtype=np.int32) + by, 0, count - 1)
        for count in (ROWS, COLUMNS)
        for by in (-1, 1)
    )
    image = wide(start)
    for _ in range(STEPS):
        n, s, w, e = (
            x - image for x in (image[north], image[south], image[:, west], image[:, east])
        )
        gradient, laplacian = (n**2 + s**2 + w**2 + e**2) / image**2, (n + s + w + e) / image
        variation = (gradient / 2 - laplacian**2 / 16) / (1 + laplacian / 4) ** 2
        c = np.clip(1 / (1 + (variation - SPECKLE) / (SPECKLE * (1 + SPECKLE))), 0, 1)
        image += RATE / 4 * (c * (n + w) + c[south] * s + c[:, east] * e)

    tables = {"north": north, "south": south, "west": west, "east": east}
    between = (*DIFFERENCES, "conduction")
    size, shape = (round_up(ROWS * COLUMNS, GROUP),), (np.int32(ROWS), np.int32(COLUMNS))
    step = [
        Launch(
            "gradients", size, (GROUP,), ("image", *tables, *between, *shape, np.float32(SPECKLE))
        ),
        Launch(
            "update", size, (GROUP,), ("image", "south", "east", *between, *shape, np.float32(RATE))
        ),
    ]
    return Workload(
        inputs=tables,
        outputs={"image": start, **dict.fromkeys(between, Blank((ROWS, COLUMNS), np.float32))},
        launches=step * STEPS,
        # A step changes a pixel by a fraction of itself, with some twenty roundings in that change.
        expect={"image": Expect(image, rtol=8 * STEPS * U32)},
    )
