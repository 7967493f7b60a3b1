"""The Q matrix of MRI reconstruction: a sine and a cosine for each struct in constant memory."""

import numpy as np

from harness.workload import U32, Expect, Launch, Rng, Workload, uniform, wide

VOXELS, SAMPLES, BATCH, GROUP, REACH = 16_384, 1024, 256, 256, 4


def describe(rng: Rng) -> Workload:
    samples = np.hstack([uniform(rng, -REACH, REACH, SAMPLES, 3), uniform(rng, 0, 1, SAMPLES, 1)])
    voxels = uniform(rng, -0.5, 0.5, 3, VOXELS)
    total, positions = np.zeros(VOXELS, complex), wide(voxels)
    for sample in wide(samples):
        total += sample[3] * np.exp(2j * np.pi * (sample[:3] @ positions))

    inputs = {"samples": samples, **dict(zip("xyz", voxels, strict=True))}
    outputs = dict.fromkeys(("real", "imaginary"), np.zeros(VOXELS, np.float32))
    launches = [
        Launch(
            "accumulate", (VOXELS,), (GROUP,), (*inputs, *outputs, np.int32(first), np.int32(BATCH))
        )
        for first in range(0, SAMPLES, BATCH)
    ]
    # The roundings of a phase, which is up to 3 pi REACH, outweigh all others.
    atol = 5 * 3 * np.pi * REACH * U32 * float(samples[:, 3].sum())
    expect = {"real": Expect(total.real, atol), "imaginary": Expect(total.imag, atol)}
    return Workload(inputs, outputs, launches, expect)
