"""Molecular dynamics over neighbour lists: gathers of float4, and a cut-off that diverges."""

import numpy as np

from harness.workload import U32, Argument, Blank, Expect, Launch, Rng, Workload, wide

SIDE, GROUP, CUTOFF_SQUARED, REPULSION, ATTRACTION = 40, 128, 6.25, 1.5, 2.0


def describe(rng: Rng) -> Workload:
    atoms = SIDE**3
    lattice = np.indices((SIDE,) * 3).reshape(3, atoms)
    positions = np.zeros((atoms, 4), np.float32)
    # On a grid of 1/64, distances are exact, and so is the choice of what is cut off.
    positions[:, :3] = lattice.T + rng.integers(-16, 17, (atoms, 3)) / 64
    steps = [np.array(step)[:, None] - 2 for step in np.ndindex(5, 5, 5) if step != (2, 2, 2)]
    lists = [np.ravel_multi_index(tuple(lattice + step), (SIDE,) * 3, "wrap") for step in steps]
    neighbours = rng.permuted(np.array(lists, np.int32), axis=0)

    force, magnitude = np.zeros((2, atoms, 4))
    for others in neighbours:
        d = wide(positions - positions[others])
        squared = (d**2).sum(axis=1, keepdims=True)
        scaled = d * (squared < CUTOFF_SQUARED) / squared**4
        force += scaled * (REPULSION / squared**3 - ATTRACTION)
        magnitude += np.abs(scaled) * (REPULSION / squared**3 + ATTRACTION)

    constants = map(np.float32, (CUTOFF_SQUARED, REPULSION, ATTRACTION))
    arguments: list[Argument] = [
        "positions",
        "neighbours",
        "force",
        np.int32(len(steps)),
        *constants,
    ]
    return Workload(
        inputs={"positions": positions, "neighbours": neighbours},
        outputs={"force": Blank((atoms, 4), np.float32)},
        launches=[Launch("forces", (atoms,), (GROUP,), arguments)],
        # The division's 2.5 ulp count seven times; products and the sum add some thirty roundings.
        expect={"force": Expect(force, 64 * U32 * magnitude)},
    )
