"""A hash join with linked buckets, whose matches are summed by category."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

ROWS, QUERIES, KEYS, BITS, CATEGORIES = 1 << 18, 1 << 21, 1 << 19, 18, 200


def describe(rng: Rng) -> Workload:
    keys, queries = (rng.integers(0, KEYS, count, np.uint32) for count in (ROWS, QUERIES))
    categories = rng.integers(0, CATEGORIES, ROWS, np.uint8)
    asked = np.bincount(queries, minlength=KEYS)[keys]
    totals = np.bincount(categories, asked * (keys & 15), CATEGORIES).astype(np.uint32)
    table, bits = ("keys", "heads", "links"), np.uint32(BITS)
    return Workload(
        inputs={"keys": keys, "queries": queries, "categories": categories},
        outputs={
            "heads": Blank(1 << BITS, np.int32),
            "links": Blank(ROWS, np.int32),
            "totals": np.zeros(CATEGORIES, np.uint32),
        },
        launches=[
            Launch("build", (ROWS,), None, (*table, bits)),
            Launch("probe", (QUERIES,), None, ("queries", *table, "categories", "totals", bits)),
        ],
        expect={"totals": Expect(totals)},
    )
