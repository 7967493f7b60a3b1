"""Two steps of a column compressor, written with the work-group functions."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

COUNT, TILE, PASSES = 1 << 22, 256, 2


def describe(rng: Rng) -> Workload:
    values = np.cumsum(rng.integers(1, 50, COUNT) * (rng.random(COUNT) < 0.3)).astype(np.uint32)
    tiles = values.reshape(-1, TILE)
    heads = np.ones(tiles.shape, bool)
    heads[:, 1:] = tiles[:, 1:] != tiles[:, :-1]
    counts = heads.sum(axis=1, dtype=np.uint32)
    order = np.argsort(~heads, axis=1, kind="stable")
    places = np.where(np.arange(TILE) < counts[:, None], order, 0).astype(np.uint32)
    bits = np.frexp(tiles[:, -1] - tiles[:, 0])[1]
    frames = np.column_stack([tiles[:, 0], bits]).astype(np.uint32)
    one_pass = [
        Launch("starts", (COUNT,), (TILE,), ("values", "places", "counts")),
        Launch("rebase", (COUNT,), (TILE,), ("values", "offsets", "frames")),
    ]
    return Workload(
        inputs={"values": values},
        outputs={
            "places": np.zeros(COUNT, np.uint32),
            "counts": Blank(len(tiles), np.uint32),
            "offsets": Blank(COUNT, np.uint32),
            "frames": Blank(frames.shape, np.uint32),
        },
        launches=one_pass * PASSES,
        expect={
            "places": Expect(places),
            "counts": Expect(counts),
            "offsets": Expect(tiles - tiles[:, :1]),
            "frames": Expect(frames),
        },
        options="-cl-std=CL3.0",
    )
