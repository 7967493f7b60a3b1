"""Tumbling bodies: structs of short vectors, passed to small helpers by pointer."""

import numpy as np

from harness.workload import Array, Expect, Launch, Rng, Workload, round_up, uniform, wide

BODIES, STEPS, FRAMES, DT = 100_000, 4, 10, 0.01


def rotate(q: Array, v: Array, sign: int) -> Array:
    twice = 2 * np.cross(sign * q[:, :3], v)
    rotated: Array = v + q[:, 3:] * twice + np.cross(sign * q[:, :3], twice)
    return rotated


def describe(rng: Rng) -> Workload:
    bodies = uniform(rng, -1, 1, BODIES, 5, 4)
    bodies[:, 2] /= np.linalg.norm(bodies[:, 2], axis=1, keepdims=True)
    bodies[:, 4] += 1.5
    after = wide(bodies)
    position, velocity, turn, momentum, inverse = after.transpose(1, 0, 2)
    for _ in range(STEPS * FRAMES):
        spin = rotate(turn, inverse[:, :3] * rotate(turn, momentum[:, :3], -1), 1)
        along = (spin * turn[:, :3]).sum(axis=1, keepdims=True)
        turn += DT / 2 * np.hstack([spin * turn[:, 3:] + np.cross(spin, turn[:, :3]), -along])
        turn /= np.linalg.norm(turn, axis=1, keepdims=True)
        velocity[:, 2] -= 9.8 * DT
        position += DT * velocity
    arguments = ("bodies", np.int32(BODIES), np.int32(STEPS), np.float32(DT))
    return Workload(
        inputs={},
        outputs={"bodies": bodies},
        launches=[Launch("integrate", (round_up(BODIES, 64),), (64,), arguments)] * FRAMES,
        # A few roundings in each of 40 steps.
        expect={"bodies": Expect(after, atol=1e-4)},
    )
