#!/usr/bin/env python3
"""Shows how compile time grows with the length of a kernel, for several shapes of code."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

VARIABLES = 8


def operands(n: int) -> tuple[str, str, str]:
    a, b, c = (f"v{(n * step + step) % VARIABLES}" for step in (1, 3, 5))
    return a, b, c


def arithmetic(n: int) -> str:
    a, b, c = operands(n)
    return f"{a} = ({a} ^ {b} >> {n % 31 + 1}) + {c} * {2 * n + 3}u;"


def memory(n: int) -> str:
    a, b, _ = operands(n)
    return f"{a} += in[i + {n}] ^ {b};" if n % 4 else f"out[i + {64 * n}] = {a};"


def branches(n: int) -> str:
    a, b, _ = operands(n)
    return f"if ({a} % {n + 2}u == 1) out[i + {n}] = {b};" if n % 4 == 0 else arithmetic(n)


def ladder(n: int) -> str:
    return f"{'else ' if n else ''}if (v0 == {7 * n}u) out[i] = in[i + {n}];"


def loops(n: int) -> str:
    a, b, _ = operands(n)
    return f"for (uint k = 0; k < count; k++) {a} += in[k] ^ {b};" if n % 20 == 0 else arithmetic(n)


SHAPES: list[Callable[[int], str]] = [arithmetic, memory, branches, ladder, loops]


def kernel(statement: Callable[[int], str], count: int) -> str:
    names = [f"v{n}" for n in range(VARIABLES)]
    lines = [
        "kernel void long_one(global const uint *in, global uint *out, uint count) {",
        "uint i = get_global_id(0);",
        *(f"uint {name} = in[i + {n}];" for n, name in enumerate(names)),
        *map(statement, range(count)),
        f"out[i] += {' + '.join(names)};",
        "}",
    ]
    return "\n".join(lines)


def measure(command: list[str]) -> tuple[float, float]:
    """The seconds of CPU time and the MiB of memory that a command takes."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ferrocl", help="the command, from a release build")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 10_000, 100_000])
    arguments = parser.parse_args()
    print("| Shape | Back end |", *(f"{size:,} |" for size in arguments.sizes), "Peak memory |")
    print("|---|---|" + "--:|" * (len(arguments.sizes) + 1))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "kernel.cl")
        command = [arguments.ferrocl, "compile", str(source), "--emit", "times"]
        for shape in SHAPES:
            for name, flags in (("wide", []), ("Cranelift", ["--cranelift"])):
                costs = []
                for size in arguments.sizes:
                    source.write_text(kernel(shape, size))
                    costs.append(measure(command + flags))
                times = (f"{seconds:.2f} s |" for seconds, _ in costs)
                print(f"| {shape.__name__} | {name} |", *times, f"{costs[-1][1]:.0f} MiB |")


if __name__ == "__main__":
    main()
