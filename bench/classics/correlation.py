"""A correlation matrix, with a triangular loop whose start differs between work-items."""

import numpy as np

from harness.workload import U32, Blank, Expect, Launch, Rng, Workload, round_up, uniform, wide

M, N, GROUP = 500, 600, 64


def describe(rng: Rng) -> Workload:
    data = uniform(rng, -1, 1, N, M) + uniform(rng, -1, 1, N, 1)
    columns, shape = ((round_up(M, GROUP),), (GROUP,)), (np.int32(M), np.int32(N))
    moments, column = ("data", "mean", "deviation", *shape), Blank(M, np.float32)
    return Workload(
        inputs={},
        outputs={
            "data": data,
            "mean": column,
            "deviation": column,
            "result": Blank((M, M), np.float32),
        },
        launches=[
            Launch("means", *columns, ("data", "mean", *shape)),
            Launch("deviations", *columns, moments),
            Launch("standardise", (round_up(M, 32), round_up(N, 8)), (32, 8), moments),
            Launch("correlate", *columns, ("data", "result", *shape)),
        ],
        # The textbook bound for a dot product of unit vectors.
        expect={"result": Expect(np.corrcoef(wide(data), rowvar=False), N * U32)},
    )
