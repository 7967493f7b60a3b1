#!/usr/bin/env python3
"""Times operations of dpnp on OpenCL drivers side by side. Run it with a Python that has dpnp.

Each figure comes from a fresh process that sees one driver and has empty caches. The first call
includes building the kernels. The steady state is the least time of the calls in the next second.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

SIDE = 2048

# Each takes dpnp or NumPy, a square of floats, and as many integers in a row.
OPERATIONS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "add": lambda xp, a, n: n + n,
    "multiply_strided": lambda xp, a, n: a[::2, ::-1] * a[1::2],
    "broadcast_row": lambda xp, a, n: a - a[0],
    "sin_strided": lambda xp, a, n: xp.sin(a[:, ::2]),
    "where": lambda xp, a, n: xp.where(n > 0, n, -n),
    "sum": lambda xp, a, n: n.sum(),
    "sum_columns": lambda xp, a, n: a.sum(axis=0),
    "argmax_rows": lambda xp, a, n: a.argmax(axis=1),
    "cumsum": lambda xp, a, n: xp.cumsum(n),
    "sort": lambda xp, a, n: xp.sort(n[: SIDE * SIDE // 4]),
    "mask": lambda xp, a, n: n[n > 500],
    "take": lambda xp, a, n: xp.take(a, xp.abs(n[:SIDE]), axis=0),
    "matmul_integers": lambda xp, a, n: (
        n[: 512**2].reshape(512, -1) @ n[-(512**2) :].reshape(512, -1)
    ),
}


def measure(name: str) -> tuple[float, float]:
    """The seconds of the first call and of a steady one."""
    dpnp = importlib.import_module("dpnp")
    rng = np.random.default_rng(1)
    inputs = rng.random((SIDE, SIDE), np.float32), rng.integers(-1000, 1000, SIDE**2, np.int32)
    arrays = [dpnp.asarray(array) for array in inputs]
    queue = arrays[0].sycl_queue

    def timed() -> tuple[float, Any]:
        queue.wait()
        start = time.perf_counter()
        result = OPERATIONS[name](dpnp, *arrays)
        queue.wait()
        return time.perf_counter() - start, result

    first, result = timed()
    expected = OPERATIONS[name](np, *inputs)
    np.testing.assert_allclose(dpnp.asnumpy(result), expected, rtol=1e-4, atol=1e-6)
    times: list[float] = []
    while sum(times) < 1 or len(times) < 3:
        seconds, result = timed()
        times.append(seconds)
    np.testing.assert_allclose(dpnp.asnumpy(result), expected, rtol=1e-4, atol=1e-6)
    return first, min(times)


def measure_apart(name: str, library: str) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "driver.icd").write_text(f"{Path(library).resolve()}\n")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("OCL_ICD_")}
        own = dict.fromkeys(("OCL_ICD_VENDORS", "XDG_CACHE_HOME", "POCL_CACHE_DIR"), scratch)
        command = [sys.executable, __file__, "--child", name]
        return list(json.loads(subprocess.check_output(command, env=inherited | own)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", help="the library of one driver")
    parser.add_argument("peer", help="the library of the other")
    parser.add_argument("--only", type=lambda text: text.split(","), default=list(OPERATIONS))
    parser.add_argument("--rounds", type=int, default=3, help="figures are their minima")
    arguments = parser.parse_args()

    print("| Operation | First call, ms | Peer | Speed-up | Steady, ms | Peer | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    speed_ups = []
    for name in arguments.only:
        libraries = arguments.subject, arguments.peer
        rounds = [[measure_apart(name, one) for one in libraries] for _ in range(arguments.rounds)]
        own, peer = 1000 * np.min(rounds, axis=0)
        speed_ups.append(peer / own)
        cells = (f"{a:.2f} | {b:.2f} | {b / a:.2f}" for a, b in zip(own, peer, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    first, steady = map(statistics.geometric_mean, zip(*speed_ups, strict=True))
    print(f"| **geometric mean** | | | {first:.2f} | | | {steady:.2f} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        main()
