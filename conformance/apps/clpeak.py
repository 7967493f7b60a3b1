"""clpeak, which measures peak rates. It checks no results, so each part must only give rates."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from apps import Case, Failure, Session
from apps.session import output_of, shell_function

PARTS = (
    "global-bandwidth",
    "compute-sp",
    "compute-dp",
    "compute-integer",
    "compute-intfast",
    "kernel-latency",
)


def install(work: Path) -> str:
    shell_function("need_program", "clpeak")
    return output_of("clpeak", "--version").split()[-1]


def cases(work: Path) -> Iterator[Case]:
    for part in PARTS:
        yield Case(part, partial(check, part), partial(rates, part))


def check(part: str, session: Session) -> None:
    # The rates of the last run stay for `rates`: a third run would tell nothing new.
    output = session.run(["clpeak", f"--{part}"])
    (session.home / "rates").write_text(output)
    # The latency is no rate: it is 0 if a kernel starts in the call that enqueues it.
    if not (rates(part, session) or re.search(r"Kernel launch latency : [\d.]+ us", output)):
        raise Failure("it gave no figure")


def rates(part: str, session: Session) -> dict[str, float]:
    output = (session.home / "rates").read_text()
    unit = "GB/s" if "bandwidth" in part else "G/s"
    found = re.findall(r"^ +((?:float|double|int)\d*) +: ([\d.]+)$", output, re.MULTILINE)
    return {f"{name}, {unit}": float(rate) for name, rate in found}
