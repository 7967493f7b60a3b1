"""Finite differences in time: three short stencil kernels a step, in groups of 32 by 8."""

import numpy as np

from harness.workload import U32, Expect, Launch, Rng, Workload, round_up, uniform, wide

NX, NY, STEPS = 500, 600, 30


def describe(rng: Rng) -> Workload:
    fields, source = uniform(rng, -1, 1, 3, NX, NY), uniform(rng, -1, 1, STEPS)
    ex, ey, hz = wide(fields)
    grid, shape = ((round_up(NY, 32), round_up(NX, 8)), (32, 8)), (np.int32(NX), np.int32(NY))
    launches = []
    for t in range(STEPS):
        ey[0] = source[t]
        ey[1:] -= 0.5 * np.diff(hz, axis=0)
        ex[:, 1:] -= 0.5 * np.diff(hz, axis=1)
        hz[:-1, :-1] -= 0.7 * (np.diff(ex, axis=1)[:-1] + np.diff(ey, axis=0)[:, :-1])
        launches += [
            Launch("step_ey", *grid, ("source", "ey", "hz", *shape, np.int32(t))),
            Launch("step_ex", *grid, ("ex", "hz", *shape)),
            Launch("step_hz", *grid, ("ex", "ey", "hz", *shape)),
        ]
    # The scheme is stable, so each step's few roundings, at the size of the fields, only add up.
    atol = 4 * STEPS * U32 * float(np.abs([ex, ey, hz]).max())
    outputs = dict(zip(("ex", "ey", "hz"), fields, strict=True))
    return Workload({"source": source}, outputs, launches, {"hz": Expect(hz, atol)})
