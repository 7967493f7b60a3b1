"""Colour conversion and a median filter, on bytes."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

WIDTH, HEIGHT, FRAMES = 1920, 1080, 6


def describe(rng: Rng) -> Workload:
    rgb = rng.integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    luma = (((rgb @ np.array([66, 129, 25]) + 128) >> 8) + 16).astype(np.uint8)
    sums = rgb.reshape(HEIGHT // 2, 2, WIDTH // 2, 2, 3).sum(axis=(1, 3), dtype=np.int64)
    chroma = ((sums @ np.array([[-38, 112], [-74, -94], [112, -18]]) + 512) >> 10) + 128
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(luma, 1, "edge"), (3, 3))
    median = np.sort(windows.reshape(HEIGHT, WIDTH, 9))[..., 4]
    width, height = np.int32(WIDTH), np.int32(HEIGHT)
    frame = [
        Launch("to_nv12", (WIDTH // 2, HEIGHT // 2), None, ("rgb", "luma", "chroma", width)),
        Launch("median", (WIDTH, HEIGHT), (16, 8), ("luma", "smooth", width, height)),
    ]
    return Workload(
        inputs={"rgb": rgb},
        outputs={
            "luma": Blank(luma.shape, np.uint8),
            "chroma": Blank(chroma.shape, np.uint8),
            "smooth": Blank(luma.shape, np.uint8),
        },
        launches=frame * FRAMES,
        expect={"chroma": Expect(chroma.astype(np.uint8)), "smooth": Expect(median)},
    )
