"""Runs an application where it sees one driver, has caches of its own, and is watched."""

import os
import resource
import shlex
import signal
import struct
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from suites import SetupError

HERE = Path(__file__).resolve().parent
# Without these, each driver runs at its defaults.
DROPPED = ("OCL_ICD_", "OPENCL_", "POCL_", "CL_CONFIG_", "XDG_")

Command = Sequence[str | Path]


class Failure(Exception):
    """An application crashed, gave a wrong result, or did without the driver."""


@dataclass(frozen=True)
class Driver:
    name: str
    library: Path
    environment: dict[str, str] = field(default_factory=dict)


class Witnessed(NamedTuple):
    """What witness.c counts."""

    launches: int
    refused_launches: int
    builds: int
    failed_builds: int


COUNTS = struct.Struct(f"{len(Witnessed._fields)}Q")


@dataclass
class Costs:
    launches: int = 0
    seconds: float = 0
    cpu_seconds: float = 0


def shell_function(*words: str) -> None:
    """Calls a function of scripts/prerequisites.sh."""
    script = f". scripts/prerequisites.sh && {shlex.join(words)}"
    if subprocess.run(["sh", "-ec", script], cwd=HERE.parents[1], check=False).returncode:
        raise SetupError(f"`{shlex.join(words)}` failed")


def output_of(*command: str | Path) -> str:
    """What a program prints that has no use for a driver."""
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def build_witness(folder: Path) -> Path:
    layer = folder / "witness.so"
    subprocess.run(["cc", "-O", "-shared", "-fPIC", "-o", layer, HERE / "witness.c"], check=True)
    return layer


class Session:
    """The runs of one check on one driver. They share a home folder, which starts empty."""

    def __init__(
        self, driver: Driver, witness: Path, shared: Path, log: Path, timeout: float
    ) -> None:
        self.shared = shared
        """For inputs and reference results, which all drivers' sessions use."""
        self.home = shared / driver.name
        self._log, self._timeout, self._costs = log, timeout, Costs()
        vendors = self.home / "vendors"
        vendors.mkdir(parents=True)
        self._counts = self.home / "witnessed"
        self._counts.write_bytes(bytes(COUNTS.size))
        (vendors / "driver.icd").write_text(f"{driver.library.absolute()}\n")
        self._visible = driver.environment | {
            "OCL_ICD_VENDORS": str(vendors),
            "OPENCL_LAYERS": str(witness),
            "WITNESS": str(self._counts),
        }
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")

    def run(
        self,
        command: Command,
        environment: Mapping[str, str] | None = None,
        invalid: int = 0,
        least: int = 1,
    ) -> str:
        """Runs a program that must make `least` launches or more, and gives its output. As many as
        `invalid` further ones break the specification, and may be refused."""
        self._counts.write_bytes(bytes(COUNTS.size))
        began, used = time.monotonic(), cpu_of_children()
        output = self._execute(command, self.home, self._visible | dict(environment or {}))
        self._costs.seconds += time.monotonic() - began
        self._costs.cpu_seconds += cpu_of_children() - used

        seen = Witnessed(*COUNTS.unpack(self._counts.read_bytes()))
        if seen.failed_builds:
            raise Failure(f"{seen.failed_builds} of {seen.builds} builds failed")
        if seen.refused_launches > invalid:
            raise Failure(f"{seen.refused_launches} launches were refused")
        if seen.launches < least:
            raise Failure(f"{seen.launches} kernels were launched, and {least} should be")
        self._costs.launches += seen.launches
        return output

    def run_without_driver(self, command: Command) -> str:
        """Runs a program in the shared folder, untimed, where the loader finds no platform."""
        return self._execute(command, self.shared, {"OCL_ICD_VENDORS": str(self.shared)})

    def device_name(self) -> str:
        listing = self._execute(["clinfo", "--list"], self.home, self._visible)
        return listing.partition("Device #0: ")[2].strip()

    def take_costs(self) -> Costs:
        """What `run` has cost since the last call."""
        costs, self._costs = self._costs, Costs()
        return costs

    def _execute(self, command: Command, home: Path, own: dict[str, str]) -> str:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(DROPPED)}
        homes = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))
        with self._log.open("a+", errors="replace") as log:
            print("$", shlex.join(map(str, command)), file=log, flush=True)
            start = log.tell()
            child = subprocess.Popen(
                command,
                cwd=home,
                env=inherited | homes | {"LC_ALL": "C.UTF-8"} | own,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                process_group=0,
            )
            try:
                status = child.wait(self._timeout)
            except subprocess.TimeoutExpired:
                raise Failure("out of time") from None
            finally:
                if child.returncode is None:
                    os.killpg(child.pid, signal.SIGKILL)
                    child.wait()
            if status < 0:
                raise Failure(f"crash: {signal.strsignal(-status)}")
            if status > 0:
                raise Failure(f"exit status {status}")
            log.seek(start)
            return log.read()


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
