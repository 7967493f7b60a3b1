#!/usr/bin/env python3
"""Writes icd/start.ld, which has the linker put together the functions that a first launch runs.

Linux maps a library's pages in runs of 64 KiB or more. With those functions spread over it, nearly
all of it becomes resident. A list that has grown stale only costs memory. It needs valgrind.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TRACE = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]

# The hashes in Rust's two kinds of names change from build to build, and so does a last number.
HASH = re.compile(r"(?<=17h)[0-9a-f]{16}E.*|(?<=Cs)[0-9a-zA-Z]{9,11}_|\.\d+$")


def functions(command: list[str], settings: dict[str, str], folder: Path) -> set[str]:
    """The names of all that a command runs."""
    trace = folder / "trace"
    traced = [*TRACE, "--smc-check=all", f"--callgrind-out-file={trace}", *command]
    subprocess.run(traced, env=os.environ | settings, stdout=subprocess.DEVNULL, check=True)
    return set(re.findall(r"^fn=([\w$.]+)", trace.read_text(), re.MULTILINE))


def runs(ferrocl: Path, library: Path, folder: Path) -> list[set[str]]:
    """Quick code from an empty cache and from a full one, and then hot code."""
    example = str(folder / "example")
    subprocess.run(["cc", ROOT / "examples/two_platforms.c", "-lOpenCL", "-o", example], check=True)
    (folder / "ferrocl.icd").write_text(f"{library.resolve()}\n")
    usual = dict.fromkeys(("OCL_ICD_VENDORS", "XDG_CACHE_HOME"), str(folder))
    quick = usual | {"FERROCL_PROFILE": "cpu,cpu", "FERROCL_BACKEND": "cranelift"}
    small = [str(ferrocl), "probe", "kernel", str(library)]
    commands = [(small, usual)] * 2 + [([example], quick), ([str(ferrocl), "demo"], usual)]
    return [functions(command, settings, folder) for command, settings in commands]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="the folder of a release build")
    release = parser.parse_args().release
    library = release / "libferrocl_icd.so"
    symbols = subprocess.check_output(["nm", "--defined-only", "-j", library], text=True)
    own = set(symbols.split())
    with tempfile.TemporaryDirectory() as folder:
        found = runs(release / "ferrocl", library, Path(folder))
    names = dict.fromkeys(HASH.sub("*", name) for run in found for name in sorted(run & own))
    lines = [
        "/* Made by scripts/order.py, which says why. */",
        "SECTIONS { .text.start : {",
        *(f"*(.text*.{name.replace('$', '?')})" for name in names),
        "} } INSERT BEFORE .text;",
    ]
    (ROOT / "icd/start.ld").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
