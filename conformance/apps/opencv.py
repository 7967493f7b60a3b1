"""OpenCV's functions, on a `UMat` against a `Mat`. opencv_checks.py does the work."""

import importlib.metadata
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from apps import Case, Session
from apps.session import HERE

PACKAGE, VERSION = "opencv-python-headless", "5.1.0.95"
GROUPS = ("core", "filters", "geometry", "colour", "features", "video")


def install(work: Path) -> str:
    # It is large, and only this needs it, so it stays out of requirements.txt.
    wanted = f"{PACKAGE}=={VERSION}"
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", wanted], check=True)
    return importlib.metadata.version(PACKAGE)


def cases(work: Path) -> Iterator[Case]:
    for group in GROUPS:
        yield Case(group, partial(check, group), speed)


def check(group: str, session: Session) -> None:
    # With -P, this folder's modules cannot hide others of the same name.
    command = [sys.executable, "-P", str(HERE / "opencv_checks.py"), group]
    output = session.run(command, {"OPENCV_OPENCL_DEVICE": ":CPU:0"})
    (session.home / "output").write_text(output)


def speed(session: Session) -> dict[str, float]:
    times = re.findall(r" ([\d.]+) ms$", (session.home / "output").read_text(), re.MULTILINE)
    return {"calls/s, geometric mean": 1000 / statistics.geometric_mean(map(float, times))}
