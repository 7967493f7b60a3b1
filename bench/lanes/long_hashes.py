"""64-bit products and remainders: hashing into buckets, modular powers, and butterflies."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

COUNT, BUCKETS, EXPONENT, PRIME, PASSES = 1 << 17, 1_000_003, 0xB5AD_4ECE, 998_244_353, 3


def describe(rng: Rng) -> Workload:
    keys = rng.integers(0, 2**64, COUNT, np.uint64)
    x = keys[:, None] + np.arange(16, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * np.uint64(0x94D049BB133111EB)
    moduli = rng.integers(2**20, 2**32, COUNT, np.uint32)
    a, b = moduli.astype(np.int64).reshape(2, -1) % PRIME
    for _ in range(12):
        t = b * np.arange(1, COUNT // 2 + 1) % PRIME
        a, b = (a + t) % PRIME, (a - t) % PRIME
    results = {
        "sums": ((x ^ x >> 31) % BUCKETS).sum(axis=1),
        "powers": np.array([pow(3, EXPONENT, m) for m in moduli.tolist()]),
        "mixed": np.concatenate([a, b]),
    }
    one_pass = [
        Launch("buckets", (COUNT,), None, ("keys", "sums", np.uint64(BUCKETS))),
        Launch("power", (COUNT,), (64,), ("moduli", "powers", np.uint32(EXPONENT))),
        Launch("butterflies", (COUNT // 2,), (256,), ("moduli", "mixed", np.uint32(COUNT // 2))),
    ]
    return Workload(
        inputs={"keys": keys, "moduli": moduli},
        outputs={name: Blank(COUNT, np.uint32) for name in results},
        launches=one_pass * PASSES,
        expect={name: Expect(values.astype(np.uint32)) for name, values in results.items()},
    )
