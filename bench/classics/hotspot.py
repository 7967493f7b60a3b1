"""Heat on a chip: a stencil that makes several steps a launch in overlapping local tiles."""

import math

import numpy as np

from harness.workload import U32, Argument, Expect, Launch, Rng, Workload, uniform, wide

N, TILE, STEPS, LAUNCHES = 768, 16, 2, 8
RATE, ACROSS, AMBIENT_RATE, AMBIENT = 0.25, 0.5, 0.0625, 80.0


def describe(rng: Rng) -> Workload:
    start, power = uniform(rng, 320, 340, N, N), uniform(rng, 0, 20, N, N)
    heat = wide(start)
    for _ in range(STEPS * LAUNCHES):
        edged = np.pad(heat, 1, "edge")
        around = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
        heat += RATE * (power + (around - 4 * heat) * ACROSS + (AMBIENT - heat) * AMBIENT_RATE)

    size = math.ceil(N / (TILE - 2 * STEPS)) * TILE
    scalars = (
        *map(np.int32, (N, N, STEPS)),
        *map(np.float32, (RATE, ACROSS, AMBIENT_RATE, AMBIENT)),
    )
    launches = []
    source, target = "a", "b"
    for _ in range(LAUNCHES):
        arguments: list[Argument] = ["power", source, target, *scalars]
        launches.append(Launch("diffuse", (size, size), (TILE, TILE), arguments))
        source, target = target, source
    # A step is a positive average: it adds a few roundings and amplifies none.
    expect = {source: Expect(heat, rtol=4 * STEPS * LAUNCHES * U32)}
    return Workload({"power": power}, {"a": start, "b": start}, launches, expect, f"-DTILE={TILE}")
