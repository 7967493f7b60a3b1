"""Debian's clblast-tests, in their quiet form."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from suites import Finished, SetupError, Test
from tables import Entry, Status

PREFIX = "clblast_test_"


def find() -> Iterator[Test]:
    if not (known := shutil.which(f"{PREFIX}xgemm")):
        raise SetupError("clblast-tests is not installed")
    for program in sorted(Path(known).parent.glob(f"{PREFIX}*")):
        yield Test(f"routines/{program.name.removeprefix(PREFIX)}", [str(program), "-q"], judge)


def judge(finished: Finished) -> Entry:
    if finished.exit_status != 0:
        return Entry(Status.FAIL)
    passed = re.search(r"\b[1-9]\d* test\(s\) passed", finished.output)
    return Entry(Status.PASS if passed else Status.SKIP)
