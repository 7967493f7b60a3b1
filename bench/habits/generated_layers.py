"""Three layers as a graph compiler writes them."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload, uniform, wide

# The source has these sizes built in.
CHANNELS, SIDE = 96, 60
PASSES = 20


def describe(rng: Rng) -> Workload:
    x, weights = uniform(rng, -1, 1, CHANNELS, SIDE, SIDE), uniform(rng, -1, 1, CHANNELS, 3, 3)
    padded = np.pad(wide(x), ((0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    pixels = np.einsum("cyxij,cij->yxc", windows, wide(weights)).clip(0, 6)
    one_pass = [
        Launch("fused_depthwise_clip", (x.size,), (128,), ("planes", "x", "weights")),
        Launch("fused_layout_transform", (x.size // 3,), (128,), ("pixels", "planes")),
        Launch("fused_mean_subtract", (SIDE * SIDE,), (16,), ("out", "pixels")),
    ]
    return Workload(
        inputs={"x": x, "weights": weights},
        outputs={name: Blank(x.size, np.float32) for name in ("planes", "pixels", "out")},
        launches=one_pass * PASSES,
        # A sum of 96 terms below 6, in any order, divided by their number.
        expect={"out": Expect(pixels - pixels.mean(axis=2, keepdims=True), atol=5e-5)},
    )
