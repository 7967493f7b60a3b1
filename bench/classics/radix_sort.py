"""Radix sort, four bits a pass: private histograms, a scan in one group, and a scatter."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Local, Rng, Workload

ITEMS, RUN, GROUP, DIGITS = 2048, 60, 128, 16


def describe(rng: Rng) -> Workload:
    keys = rng.integers(0, 2**32, 4 * RUN * ITEMS, dtype=np.uint32)
    launches = []
    source, target = "a", "b"
    for shift in range(0, 32, 4):
        scalars, places = (np.int32(RUN), np.int32(shift)), Local(4 * DIGITS * GROUP)
        launches += [
            Launch("count", (ITEMS,), (GROUP,), (source, "counts", *scalars)),
            Launch(
                "place", (GROUP,), (GROUP,), ("counts", Local(8 * GROUP), np.int32(DIGITS * ITEMS))
            ),
            Launch("scatter", (ITEMS,), (GROUP,), (source, "counts", target, places, *scalars)),
        ]
        source, target = target, source
    blank = {"b": Blank(keys.size, np.uint32), "counts": Blank(DIGITS * ITEMS, np.uint32)}
    return Workload({}, {"a": keys, **blank}, launches, {source: Expect(np.sort(keys))})
