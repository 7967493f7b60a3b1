"""A map, a reduction and a search, each with a few work-items and long loops."""

import numpy as np

from harness.workload import Blank, Expect, Launch, Rng, Workload

COUNT, WORKERS, FLOOR, LEVEL, PASSES = 1 << 20, 8, 0.0625, 0.998, 30


def describe(rng: Rng) -> Workload:
    stereo = rng.integers(-32768, 32768, (COUNT, 2), np.int16)
    mean = (stereo.sum(axis=1) / 65536).astype(np.float32)
    signal = np.where(np.abs(mean) < FLOOR, np.float32(0), mean).reshape(WORKERS, -1)
    starts = np.arange(WORKERS) * signal.shape[1]
    crossings = (signal[:, 1:] * signal[:, :-1] < 0).sum(axis=1)
    figures = np.column_stack([starts + np.abs(signal).argmax(axis=1), crossings])
    triggers = starts + np.pad(signal > LEVEL, ((0, 0), (0, 1)), constant_values=1).argmax(axis=1)
    shape, count = ((WORKERS,), (1,)), np.uint32(COUNT)
    one_pass = [
        Launch("mix_down", *shape, ("stereo", "signal", np.float32(FLOOR), count)),
        Launch("describe", *shape, ("signal", "figures", count)),
        Launch("trigger", *shape, ("signal", "triggers", np.float32(LEVEL), count)),
    ]
    return Workload(
        inputs={"stereo": stereo},
        outputs={
            "signal": Blank(COUNT, np.float32),
            "figures": Blank(figures.shape, np.uint32),
            "triggers": Blank(WORKERS, np.uint32),
        },
        launches=one_pass * PASSES,
        expect={
            "signal": Expect(signal),
            "figures": Expect(figures.astype(np.uint32)),
            "triggers": Expect(triggers.astype(np.uint32)),
        },
    )
