"""One layer of a perceptron, forward and back, in 2D groups that reduce along their columns."""

import numpy as np

from harness.workload import U32, Blank, Expect, Launch, Local, Rng, Workload, uniform, wide

INPUTS, TILE, RATE, MOMENTUM = 262_144, 16, 0.25, 0.375


def describe(rng: Rng) -> Workload:
    values, delta = uniform(rng, 0, 1, INPUTS + 1), uniform(rng, 0, 1, TILE + 1)
    values[0] = 1
    weights, changes = uniform(rng, 0, 1, 2, INPUTS + 1, TILE + 1)
    partial = (wide(weights) * values[:, None])[1:, 1:].reshape(-1, TILE, TILE).sum(axis=1)
    change = RATE * np.outer(wide(values), delta) + MOMENTUM * wide(changes)
    change[:, 0] = 0

    grid, hidden = ((TILE, INPUTS), (TILE, TILE)), np.int32(TILE)
    scratch = (Local(4 * TILE), Local(4 * TILE**2))
    return Workload(
        inputs={"input": values, "delta": delta},
        outputs={"weights": weights, "changes": changes, "partial": Blank(INPUTS, np.float32)},
        launches=[
            Launch("forward", *grid, ("input", "weights", "partial", *scratch, hidden)),
            Launch("adjust", *grid, ("input", "delta", "weights", "changes", hidden)),
        ],
        # All terms are positive, and none is rounded more than five times.
        expect={
            "partial": Expect(partial, rtol=6 * U32),
            "weights": Expect(weights + change, rtol=6 * U32),
        },
        options=f"-DTILE={TILE} -DRATE={RATE}f -DMOMENTUM={MOMENTUM}f",
    )
