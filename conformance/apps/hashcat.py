"""hashcat, at its default vector width. For each mode it runs its self-test, finds the password of
its own built-in example hash, and runs its benchmark."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from apps import Case, Failure, Session
from apps.session import output_of, shell_function

MODES = {
    "md5": 0,
    "sha1": 100,
    "md5crypt": 500,
    "blake2b": 600,
    "ntlm": 1000,
    "sha256": 1400,
    "sha512": 1700,
    "sha512crypt": 1800,
    "bcrypt": 3200,
    "ripemd160": 6000,
    "pbkdf2-sha256": 10900,
    "sha3-256": 17400,
}
ON_THE_CPU = ("hashcat", "--opencl-device-types=1", "--potfile-disable", "--hwmon-disable")


def install(work: Path) -> str:
    shell_function("need_program", "hashcat")
    return output_of("hashcat", "--version")


def cases(work: Path) -> Iterator[Case]:
    for name, mode in MODES.items():
        yield Case(name, partial(check, mode), partial(benchmark, mode))


def check(mode: int, session: Session) -> None:
    described = session.run_without_driver(["hashcat", "--hash-info", f"-m{mode}"])
    example = dict(re.findall(r"Example\.(Hash|Pass)\.*: (.*)", described))
    # These are the kernels that the benchmark uses too.
    attack = [f"-m{mode}", "-O", "-a3", example["Hash"], f"?l{example['Pass'][1:]}"]
    output = passed_self_test(session.run([*ON_THE_CPU, *attack]))
    if f"{example['Hash']}:{example['Pass']}" not in output:
        raise Failure("the example's password was not found")


def benchmark(mode: int, session: Session) -> dict[str, float]:
    output = passed_self_test(session.run([*ON_THE_CPU, "-b", f"-m{mode}"]))
    if not (speed := re.search(r"Speed\.#1\.*: +([\d.]+) ([kMG]?)H/s", output)):
        raise Failure("the benchmark gave no speed")
    return {"kH/s": float(speed[1]) * {"": 1e-3, "k": 1, "M": 1e3, "G": 1e6}[speed[2]]}


def passed_self_test(output: str) -> str:
    if "self-test failed" in output:
        raise Failure("the self-test failed")
    return output
