"""A batch of 512-point FFTs, with float2 in private arrays and exchanges through local memory."""

import math

import numpy as np

from harness.workload import U32, Blank, Expect, Launch, Rng, Workload, uniform, wide

BATCH, POINTS = 4096, 512


def describe(rng: Rng) -> Workload:
    signal = uniform(rng, -1, 1, BATCH, 2 * POINTS)
    spectrum = np.fft.fft(wide(signal).view(np.complex128)).view(np.float64)
    return Workload(
        inputs={"in": signal},
        outputs={"out": Blank(signal.shape, np.float32)},
        launches=[Launch("fft512", (BATCH * 64,), (64,), ("in", "out"))],
        # Results are about sqrt(POINTS) in size. Each of two twiddles may be off by some thirty
        # roundings, most of them in its angle.
        expect={"out": Expect(spectrum, 80 * U32 * math.sqrt(POINTS))},
    )
