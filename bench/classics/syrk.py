"""A symmetric rank-k update, whose neighbouring work-items read different rows."""

import numpy as np

from harness.workload import U32, Expect, Launch, Rng, Workload, round_up, uniform, wide

N, M, ALPHA, BETA = 400, 360, 1.5, 1.25


def describe(rng: Rng) -> Workload:
    a, c = uniform(rng, 0, 1, N, M), uniform(rng, 0, 1, N, N)
    arguments = ("a", "c", np.float32(ALPHA), np.float32(BETA), np.int32(N), np.int32(M))
    return Workload(
        inputs={"a": a},
        outputs={"c": c},
        launches=[Launch("syrk", (round_up(N, 32), round_up(N, 8)), (32, 8), arguments)],
        # The textbook bound for a sum of positive terms.
        expect={"c": Expect(ALPHA * wide(a) @ wide(a).T + BETA * wide(c), rtol=(M + 3) * U32)},
    )
