"""The `cl` profile of Debian's piglit."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator

from suites import Finished, SetupError, Test
from tables import Entry, Status


def find() -> Iterator[Test]:
    if not shutil.which("piglit"):
        raise SetupError("piglit is not installed")
    # The programs' paths are relative to the working directory.
    listing = ["piglit", "print-cmd", "cl", "--format", "{name}|{command}"]
    for line in subprocess.check_output(listing, cwd="/", text=True).splitlines():
        name, command = line.split("|", 1)
        program, *arguments = shlex.split(command)
        suite, test = re.sub(r"^program@(execute@(?=builtin@)|(?=.*@))", "", name).split("@", 1)
        yield Test(f"{suite}/{test}", [f"/{program}", *arguments], judge)


def judge(finished: Finished) -> Entry:
    results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', finished.output, re.MULTILINE)
    if finished.exit_status == 0 and results[-1:] in (["pass"], ["skip"]):
        return Entry(Status(results[-1]))
    return Entry(Status.FAIL)
