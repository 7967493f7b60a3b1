"""Dynamic programming down a grid, many rows a launch, with two barriers a row."""

import math

import numpy as np

from harness.workload import Argument, Blank, Expect, Launch, Local, Rng, Workload

ROWS, COLUMNS, HEIGHT, GROUP = 200, 60_000, 20, 256


def describe(rng: Rng) -> Workload:
    wall = rng.integers(0, 10, (ROWS, COLUMNS), dtype=np.int32)
    cost = start = rng.integers(0, 10, COLUMNS, dtype=np.int32)
    for row in wall:
        edged = np.pad(cost, 1, "edge")
        cost = row + np.minimum(np.minimum(edged[:-2], edged[2:]), cost)

    size, line = math.ceil(COLUMNS / (GROUP - 2 * HEIGHT)) * GROUP, Local(4 * GROUP)
    launches = []
    source, target = "a", "b"
    for first in range(0, ROWS, HEIGHT):
        arguments: list[Argument] = [
            "wall",
            source,
            target,
            line,
            line,
            *map(np.int32, (COLUMNS, first, HEIGHT)),
        ]
        launches.append(Launch("descend", (size,), (GROUP,), arguments))
        source, target = target, source
    outputs = {"b": Blank(COLUMNS, np.int32)}
    return Workload({"wall": wall}, {"a": start, **outputs}, launches, {source: Expect(cost)})
