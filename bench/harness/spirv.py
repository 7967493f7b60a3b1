"""Workloads as the SPIR-V that Clang and Khronos' translator make of their source."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from .driver import DriverError
from .suite import Case

LEVELS = ("O0", "O1", "O2", "O3")
TARGET = ("-c", "-emit-llvm", "-target", "spir64", "-cl-std=CL1.2")
# The translator's release 15 needs typed pointers.
CLANG = os.environ.get("CLANG", "clang-15 -Xclang -no-opaque-pointers")
TRANSLATOR = os.environ.get("LLVM_SPIRV", "llvm-spirv-15")


def translate(case: Case, level: str, folder: Path) -> Path:
    """Writes the module for one of Clang's levels into `folder`."""
    options = shlex.split(json.loads((case.folder / "plan.json").read_text())["options"])
    bitcode, module = folder / "program.bc", folder / "program.spv"
    commands: list[list[str | Path]] = [
        [*shlex.split(CLANG), *TARGET, f"-{level}", *options, case.source, "-o", bitcode],
        [*shlex.split(TRANSLATOR), bitcode, "-o", module],
    ]
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise DriverError(f"error: {command[0]} failed: {done.stderr[:300]}")
    return module
