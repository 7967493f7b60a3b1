"""A block cipher with a table of 256 bytes, and a plain substitution through it."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

BLOCKS, PASSES = 1 << 16, 4


def describe(rng: Rng) -> Workload:
    plain = rng.integers(0, 256, (BLOCKS, 16), np.uint8)
    box, keys = rng.permutation(256).astype(np.uint8), rng.integers(0, 256, (10, 16), np.uint8)
    state = plain
    for key in keys:
        moved = box[state[:, 5 * np.arange(16) % 16]].reshape(-1, 4, 4)
        pair = moved ^ np.roll(moved, -1, axis=2)
        column = np.bitwise_xor.reduce(moved, axis=2, keepdims=True)
        state = (moved ^ column ^ pair << 1 ^ (pair >> 7) * np.uint8(0x1B)).reshape(-1, 16) ^ key

    encrypt = Launch("encrypt", (BLOCKS,), (64,), ("plain", "secret", "box", "keys"))
    substitute = Launch("substitute", (plain.size,), None, ("secret", "again", "box"))
    return Workload(
        inputs={"plain": plain, "box": box, "keys": keys},
        outputs={name: Blank(plain.shape, np.uint8) for name in ("secret", "again")},
        launches=[encrypt, *[substitute] * 8] * PASSES,
        expect={"again": Expect(box[state])},
    )
