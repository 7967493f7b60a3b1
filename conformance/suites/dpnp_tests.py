"""A sample of dpnp's own tests, which come with its package. Each file of them counts as one test.

This module is also the pytest plug-in that draws the sample.
"""

import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from suites import Finished, SetupError, Test
from tables import Entry, Status

SAMPLE = "DPNP_SAMPLE"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", __name__, "-p", "no:cacheprovider"]


def find(one_in: int, seed: int) -> Iterator[Test]:
    package = importlib.util.find_spec("dpnp")
    if package is None or package.origin is None:
        raise SetupError("dpnp is not installed; run `pip install dpnp==0.20.0 pytest scipy`")
    folder = Path(package.origin).parent / "tests"
    environment = {SAMPLE: f"{one_in} {seed}", "PYTHONPATH": str(Path(__file__).parents[1])}
    # Or else pytest finds the suite's fixtures only from some working folders.
    command = [*PYTEST, f"--confcutdir={folder}"]
    for file in sorted(folder.rglob("test_*.py")):
        parts = file.relative_to(folder).with_suffix("").parts
        suite = {"tensor": "tensor", "third_party": "cupy"}.get(parts[0], "dpnp")
        name = "-".join(part for part in parts if part not in ("tensor", "third_party", "cupy"))
        yield Test(f"{suite}/{name}", [*command, str(file)], judge, None, environment)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Takes every Nth test in an order that the seed decides, and so at least one of each file."""
    if sample := os.environ.get(SAMPLE):
        one_in, seed = map(int, sample.split())
        order = sorted(range(len(items)), key=lambda n: hashlib.sha1(b"%d %d" % (seed, n)).digest())
        items[:] = [items[n] for n in sorted(order[::one_in])]


def judge(finished: Finished) -> Entry:
    counts = ", ".join(re.findall(r"\d+ (?:passed|failed|skipped)", finished.output[-200:]))
    if finished.exit_status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        return Entry(Status.FAIL, counts)
    return Entry(Status.PASS if "passed" in counts else Status.SKIP, counts)
