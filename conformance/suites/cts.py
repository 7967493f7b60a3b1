"""The Khronos conformance test suite, in wimpy mode."""

import json
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from suites import REPORT, Finished, SetupError, Test
from tables import Entry, Status

SKIP_WORDS = re.compile(r"skip|not support|unsupported|n't support|not run", re.IGNORECASE)
# Many tests end with their variant for a type that is optional.
OPTIONAL_TYPE = re.compile(r"fp16|half", re.IGNORECASE)


def find(build: Path) -> Iterator[Test]:
    """The tests of all the programs that are built."""
    root = build / "test_conformance" if (build / "test_conformance").is_dir() else build
    found = sorted(root.resolve().rglob("test_*"))
    programs = [p for p in found if p.is_file() and not p.suffix and p.stat().st_mode & 0o111]
    if not programs:
        raise SetupError(f"{build} holds no built CTS")
    for program in programs:
        suite = "-".join(program.parent.relative_to(root.resolve()).parts)
        listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=False)
        names = re.findall(r"^\t(\S+)$", listing.stdout, re.MULTILINE)
        if not names:
            raise SetupError(f"{program} lists no tests: {listing.stderr}")
        environment = {"CL_WIMPY_MODE": "1", "CL_CONFORMANCE_RESULTS_FILENAME": REPORT}
        for name in names:
            # The conversions program has one test, and reads arguments as names of conversions.
            command = [str(program), name] if len(names) > 1 else [str(program)]
            yield Test(
                f"{suite}/{name}", command, partial(judge, name), program.parent, environment
            )


def judge(name: str, finished: Finished) -> Entry:
    try:
        status = Status(json.loads(finished.report)["results"][name])
    except (ValueError, KeyError):
        return Entry(Status.FAIL, "it left no result")
    if status == Status.FAIL or finished.exit_status != 0:
        return Entry(Status.FAIL)
    said = skip_message(name, finished.output)
    return Entry(Status.SKIP, said) if status == Status.SKIP or said else Entry(Status.PASS)


def skip_message(name: str, output: str) -> str:
    """What a test said if it gave up: a skip that is its last word, or one of very few."""
    own = output.partition(f"\n{name}...\n")[2].rpartition(f"{name} passed")[0]
    lines = [line.strip() for line in own.splitlines() if line.strip()]
    last = lines if len(lines) <= 3 else lines[-1:]
    skips = [line for line in last if SKIP_WORDS.search(line)]
    whole = [line for line in skips if len(lines) == 1 or not OPTIONAL_TYPE.search(line)]
    return whole[0] if whole else ""
