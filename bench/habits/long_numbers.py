"""Schoolbook multiplication with explicit carries, checked by casting out a prime."""

import numpy as np

from harness.workload import Array, Blank, Expect, Launch, Rng, Workload

COUNT, WORDS, PRIME = 1 << 17, 16, 4_294_967_291


def residues(numbers: Array) -> Array:
    rest = np.zeros(COUNT, np.uint64)
    for word in numbers.T[::-1]:
        rest = (rest << np.uint64(32) | word) % np.uint64(PRIME)
    return rest


def describe(rng: Rng) -> Workload:
    left, right = rng.integers(0, 1 << 32, (2, COUNT, WORDS), np.uint32)
    expected = residues(left) * residues(right) % np.uint64(PRIME)
    return Workload(
        inputs={"left": left, "right": right},
        outputs={
            "products": Blank((COUNT, 2 * WORDS), np.uint32),
            "residues": Blank(COUNT, np.uint32),
        },
        launches=[
            Launch("product", (COUNT,), (64,), ("left", "right", "products")),
            Launch("residue", (COUNT,), (64,), ("products", "residues", np.uint32(PRIME))),
        ],
        expect={"residues": Expect(expected.astype(np.uint32))},
    )
