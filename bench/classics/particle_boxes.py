"""Forces between particles in neighbouring boxes: structs, `exp`, and sums in global memory."""

import math

import numpy as np

from harness.workload import U32, Expect, Launch, Rng, Workload, uniform, wide

SIDE, PER_BOX, GROUP, DECAY = 4, 100, 128, 0.5


def describe(rng: Rng) -> Workload:
    places = np.array(list(np.ndindex(SIDE, SIDE, SIDE)))
    particles = uniform(rng, 0, 1, len(places), PER_BOX, 4)
    charges = uniform(rng, 0.1, 1, len(places), PER_BOX)
    boxes, forces = np.zeros((len(places), 28), np.int32), np.zeros(particles.shape)
    for box, place in enumerate(places):
        near = np.flatnonzero(np.abs(places - place).max(axis=1) <= 1)
        boxes[box, : len(near) + 1] = len(near), *near
        home, other = wide(particles[box, :, None]), wide(particles[near]).reshape(-1, 4)
        d = home[..., 1:] - other[:, 1:]
        spread = home[..., 0] + other[:, 0] + (d**2).sum(axis=2)
        potential = charges[near].ravel() * np.exp(-DECAY * spread)
        forces[box, :, 0] = potential.sum(axis=1)
        forces[box, :, 1:] = 2 * np.einsum("ij,ijk->ik", potential, d)

    # No force's terms add up to more than twice the potential. A term carries some twenty
    # roundings, and those of the long sum grow as its root.
    atol = (20 + 2 * math.sqrt(27 * PER_BOX)) * U32 * 2 * forces[..., :1]
    arguments = ("boxes", "particles", "charges", "forces", np.float32(DECAY))
    return Workload(
        inputs={"boxes": boxes, "particles": particles, "charges": charges},
        outputs={"forces": np.zeros_like(particles)},
        launches=[Launch("interact", (len(places) * GROUP,), (GROUP,), arguments)],
        expect={"forces": Expect(forces, atol)},
        options=f"-DPER_BOX={PER_BOX}",
    )
