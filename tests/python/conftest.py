"""Gives pyopencl the driver that `cargo test` has built, and caches of its own."""

import os
import tempfile
from pathlib import Path

import pytest

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parents[2] / "target")).resolve()


def pytest_configure(config):
    # This comes before the tests import pyopencl, which settles on a cache folder at once.
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    Path(folder.name, "ferrocl.icd").write_text(f"{TARGET}/debug/deps/libferrocl_icd.so\n")
    os.environ["OCL_ICD_VENDORS"] = os.environ["XDG_CACHE_HOME"] = folder.name


@pytest.fixture(scope="session")
def queue():
    import pyopencl

    [platform] = [found for found in pyopencl.get_platforms() if found.name == "FerroCL"]
    return pyopencl.CommandQueue(pyopencl.Context(platform.get_devices()))
