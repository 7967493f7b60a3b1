#!/usr/bin/env python3
"""Writes icd/start.ld, which has the linker put together the functions that a first launch runs.

Linux maps a library's pages in runs of 64 KiB. With those functions spread over it, nearly all of
it becomes resident. A list that has grown stale only costs memory. It needs valgrind.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).parent.parent / "icd" / "start.ld"
TRACE = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]

# Quick code from an empty cache and from a full one, and then hot code.
BACK_ENDS = ["cranelift", "cranelift", "wide"]

# A name without its hash, which changes from build to build.
FUNCTION = re.compile(r"^fn=(_ZN\S+17h)[0-9a-f]{16}E", re.MULTILINE)


def functions(ferrocl: Path, back_end: str, folder: str) -> list[str]:
    """Those that the demonstration runs, but for the command's own."""
    trace = Path(folder, "trace")
    settings = {"FERROCL_BACKEND": back_end, "XDG_CACHE_HOME": folder}
    command = [*TRACE, "--smc-check=all", f"--callgrind-out-file={trace}", str(ferrocl), "demo"]
    subprocess.run(command, env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)
    names = set(FUNCTION.findall(trace.read_text()))
    return sorted(name for name in names if not re.search(r"7ferrocl\d|clap_", name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ferrocl", type=Path, help="a release build of the command")
    ferrocl = parser.parse_args().ferrocl
    with tempfile.TemporaryDirectory() as folder:
        runs = [functions(ferrocl, back_end, folder) for back_end in BACK_ENDS]
    names = dict.fromkeys(name for run in runs for name in run)
    lines = [
        "/* Made by scripts/order.py, which says why. */",
        "SECTIONS { .text.start : {",
        *(f"*(.text.{name.replace('$', '?')}*)" for name in names),
        "} } INSERT BEFORE .text;",
    ]
    SCRIPT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
