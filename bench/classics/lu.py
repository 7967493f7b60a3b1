"""Blocked LU decomposition: three kernels a step, on a shrinking matrix."""

import numpy as np

from harness.workload import U32, Expect, Launch, Rng, Workload, uniform, wide

N, TILE = 768, 16


def describe(rng: Rng) -> Workload:
    matrix = uniform(rng, -1, 1, N, N) + N * np.eye(N, dtype=np.float32)
    factors = wide(matrix)
    for i in range(N):
        factors[i, i:] -= factors[i, :i] @ factors[:i, i:]
        factors[i + 1 :, i] -= factors[i + 1 :, :i] @ factors[:i, i]
        factors[i + 1 :, i] /= factors[i, i]

    launches = []
    for offset in range(0, N, TILE):
        arguments, rest = ("m", np.int32(N), np.int32(offset)), N - offset - TILE
        launches.append(Launch("diagonal", (TILE,), (TILE,), arguments))
        if rest:
            launches.append(Launch("perimeter", (2 * rest,), (2 * TILE,), arguments))
            launches.append(Launch("interior", (rest, rest), (TILE, TILE), arguments))
    # The diagonal dominates, so no error grows. An entry is rounded once for each tile before it
    # and each step in its own, at a size of about 1, or 1 / N below the diagonal.
    roundings = (N // TILE + 2 * TILE) * U32
    atol = roundings * np.where(np.tri(N, k=-1), 1 / N, 1.0)
    return Workload(
        {}, {"m": matrix}, launches, {"m": Expect(factors, atol, roundings)}, f"-DTILE={TILE}"
    )
