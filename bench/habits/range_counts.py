"""Window queries on an R-tree, each with a stack of its own."""

import numpy as np

from harness.workload import Array, Blank, Expect, Launch, Rng, Workload

SIDE, LEVELS, LEAF, QUERIES = 2048, 7, 8, 1 << 16


def boxes(points: Array) -> Array:
    return np.concatenate([points.min(axis=1), points.max(axis=1)], axis=1)


def describe(rng: Rng) -> Workload:
    points = rng.integers(0, SIDE, (LEAF * 4**LEVELS, 2), np.int32)
    for split in range(2 * LEVELS):
        parts = points.reshape(1 << split, -1, 2)
        order = parts[..., split % 2].argsort(axis=1)
        points = np.take_along_axis(parts, order[..., None], axis=1).reshape(-1, 2)

    levels = []
    for level in range(LEVELS + 1):
        count, is_leaf = 4**level, level == LEVELS
        fan = LEAF if is_leaf else 4
        first = fan * np.arange(count) + (0 if is_leaf else (4 * count - 1) // 3)
        rest = np.broadcast_arrays(first, fan, len(points) // count, is_leaf)
        levels.append(np.column_stack([boxes(points.reshape(count, -1, 2)), *rest]))

    low = rng.integers(0, SIDE - 40, (QUERIES, 2))
    high = low + rng.integers(4, 40, (QUERIES, 2))
    below = np.zeros((SIDE + 1, SIDE + 1), np.int32)
    np.add.at(below, tuple(points.T + 1), 1)
    below = below.cumsum(axis=0).cumsum(axis=1)
    (x0, y0), (x1, y1) = low.T, high.T + 1
    counts = below[x1, y1] - below[x0, y1] - below[x1, y0] + below[x0, y0]
    return Workload(
        inputs={
            "cells": np.concatenate(levels).astype(np.int32),
            "points": points,
            "windows": np.hstack([low, high]).astype(np.int32),
        },
        outputs={"counts": Blank(QUERIES, np.int32)},
        launches=[Launch("count", (QUERIES,), (64,), ("cells", "points", "windows", "counts"))],
        expect={"counts": Expect(counts.astype(np.int32))},
    )
