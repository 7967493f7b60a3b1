"""The assignment step of k-means, after transposing the points."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload, round_up

POINTS, DIMENSIONS, CLUSTERS, GROUP = 120_000, 34, 32, 256


def describe(rng: Rng) -> Workload:
    # Small whole numbers make every distance exact, and so every choice.
    points = rng.integers(0, 256, (POINTS, DIMENSIONS)).astype(np.float32)
    centres = points[:CLUSTERS].copy()
    distances = np.stack([((points - centre) ** 2).sum(axis=1) for centre in centres])

    size, count, dimensions = (round_up(POINTS, GROUP),), np.int32(POINTS), np.int32(DIMENSIONS)
    arguments = ("features", "centres", "membership", count, np.int32(CLUSTERS), dimensions)
    return Workload(
        inputs={"points": points, "centres": centres},
        outputs={
            "features": Blank((DIMENSIONS, POINTS), np.float32),
            "membership": Blank(POINTS, np.int32),
        },
        launches=[
            Launch("by_feature", size, (GROUP,), ("points", "features", count, dimensions)),
            Launch("assign", size, (GROUP,), arguments),
        ],
        expect={"membership": Expect(distances.argmin(axis=0))},
    )
