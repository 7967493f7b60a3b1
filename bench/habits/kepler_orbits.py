"""Kepler's equation by Newton's method, in double precision, for an array of structs."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

BODIES, TIME = 1 << 19, 37.0


def describe(rng: Rng) -> Workload:
    orbits = rng.uniform([1, 0, 0, 0, 0], [5, 0.95, 1, 6, 6], (BODIES, 5))
    axis, e, tilt, node, phase = orbits.T
    mean, anomaly = (phase + TIME / axis**1.5) % (2 * np.pi), np.full(BODIES, np.pi)
    for _ in range(12):
        anomaly -= (anomaly - e * np.sin(anomaly) - mean) / (1 - e * np.cos(anomaly))
    y = axis * np.sqrt(1 - e * e) * np.sin(anomaly)
    flat = (axis * (np.cos(anomaly) - e) + 1j * y * np.cos(tilt)) * np.exp(1j * node)
    positions = np.column_stack([flat.real, flat.imag, y * np.sin(tilt)])
    return Workload(
        inputs={"orbits": orbits},
        outputs={"positions": Blank(positions.shape, np.float64)},
        launches=[Launch("place", (BODIES,), None, ("orbits", "positions", np.float64(TIME)))],
        # The error of `pow` in the mean anomaly, times the slope near the closest approach.
        expect={"positions": Expect(positions, atol=1e-10)},
    )
