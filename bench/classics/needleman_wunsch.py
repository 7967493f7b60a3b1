"""Sequence alignment by a wavefront of tiles: small groups, and a launch for each anti-diagonal."""

import numpy as np

from harness.workload import Argument, Expect, Launch, Local, Rng, Workload

N, TILE, PENALTY = 2048, 16, 10


def describe(rng: Rng) -> Workload:
    first, second = rng.integers(0, 20, (2, N))
    similarity = rng.integers(-4, 12, (20, 20), dtype=np.int32)[first][:, second].copy()
    gaps = PENALTY * np.arange(N + 1, dtype=np.int32)
    start = np.zeros((N + 1, N + 1), np.int32)
    start[0], start[:, 0] = -gaps, -gaps

    scores = start.copy()
    for above, row, match in zip(scores, scores[1:], similarity, strict=False):
        row[1:] = np.maximum(above[:-1] + match, above[1:] - PENALTY)
        row[:] = np.maximum.accumulate(row + gaps) - gaps

    tiles, launches = N // TILE, []
    memory = ("similarity", "scores", Local(4 * (TILE + 1) ** 2), Local(4 * TILE**2))
    for diagonal in range(2 * tiles - 1):
        low, high = max(0, diagonal - tiles + 1), min(diagonal, tiles - 1)
        arguments: list[Argument] = [*memory, *map(np.int32, (N, PENALTY, diagonal, low))]
        launches.append(Launch("align", ((high - low + 1) * TILE,), (TILE,), arguments))
    expect = {"scores": Expect(scores)}
    return Workload(
        {"similarity": similarity}, {"scores": start}, launches, expect, f"-DTILE={TILE}"
    )
