"""pyopencl's own tests, from the source package of the installed version.

This module is also the pytest plug-in that gives them names which hold on any machine.
"""

import importlib.metadata
import os
import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from suites import Finished, SetupError, Test
from tables import Entry, Status

CHOSEN = "CHOSEN_TEST"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", __name__, "-p", "no:cacheprovider"]


def find(work: Path, driver_environment: dict[str, str]) -> Iterator[Test]:
    folder = fetch(work)
    environment = {"PYOPENCL_TEST": "0:0", "PYTHONPATH": str(Path(__file__).parents[1])}
    listing = subprocess.run(
        [*PYTEST, "--collect-only"],
        cwd=folder,
        env=driver_environment | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if listing.returncode != 0:
        raise SetupError(f"pytest cannot list the tests:\n{listing.stdout}{listing.stderr}")
    for file, test in re.findall(r"^test/test_(\w+)\.py::(.+)$", listing.stdout, re.MULTILINE):
        command = [*PYTEST, "-rsx", f"test_{file}.py::{test.partition('[')[0]}"]
        name = portable(test)
        yield Test(f"{file}/{name}", command, judge, folder, environment | {CHOSEN: name})


def fetch(work: Path) -> Path:
    version = importlib.metadata.version("pyopencl")
    source = work / f"pyopencl-{version}"
    if not source.is_dir():
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"-d{work}"]
        subprocess.run([*download, "--no-binary=pyopencl", f"pyopencl=={version}"], check=True)
        with tarfile.open(f"{source}.tar.gz") as archive:
            archive.extractall(work, filter="data")
    return source / "test"


def portable(name: str) -> str:
    """A test's name without the device's."""
    return re.sub(
        r"<(context factory for <)?pyopencl\.(Device|Platform) .*'>+-?", "", name
    ).replace("[]", "")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if chosen := os.environ.get(CHOSEN):
        items[:] = [item for item in items if portable(item.name) == chosen]


def judge(finished: Finished) -> Entry:
    if finished.exit_status != 0:
        return Entry(Status.FAIL)
    if skipped := re.search(r"^(SKIPPED|XFAIL) (.*)$", finished.output, re.MULTILINE):
        return Entry(Status.SKIP, skipped[2])
    return Entry(Status.PASS)
