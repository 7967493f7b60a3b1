#!/usr/bin/env python3
"""Time checked mode against Oclgrind on shrunken workloads, and against no checks on whole ones."""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import suite
from harness.driver import Driver, DriverError

WORKLOADS = Path(__file__).parent / "workloads"
TIMEOUT_S = 120

# Each takes Oclgrind some tenths of a second.
SHRUNKEN: dict[str, dict[str, float]] = {
    "bfs": {"VERTICES": 6000},
    "bitonic": {"N": 1024},
    "black_scholes": {"N": 1 << 14},
    "conv2d": {"WIDTH": 64, "HEIGHT": 32},
    "histogram": {"N": 40_000, "GROUPS": 8},
    "lens_warp": {"WIDTH": 128, "HEIGHT": 96},
    "mandelbrot": {"WIDTH": 64, "HEIGHT": 64, "PITCH": 2.0**-5},
    "nbody": {"N": 256},
    "nudft_fp64": {"POINTS": 512, "SAMPLES": 64},
    "path_tracer": {"WIDTH": 16, "HEIGHT": 32},
    "reduce": {"GROUPS": 32, "N": 256 * 32 * 4},
    "scan": {"N": 8192},
    "sgemm_blocked": {"M": 64, "N": 64, "K": 128},
    "sgemm_naive": {"M": 48, "N": 48, "K": 48},
    "sgemm_tiled": {"M": 48, "N": 48, "K": 48},
    "sha256": {"N": 256, "ITERATIONS": 1},
    "spmv_csr": {"ROWS": 1024, "BAND": 200},
    "stencil3d": {"NX": 64, "NY": 16, "NZ": 8, "STEPS": 4},
    "transpose": {"WIDTH": 200, "HEIGHT": 144},
    "triad": {"N": 16_384},
}

# The kinds that Oclgrind checks by default, and ours.
BOUNDS = "FERROCL_CHECK=bounds,alignment,null,access,barrier"
USUAL = "FERROCL_CHECK=-leak"
DELIBERATE = {"bfs": {"race"}}


@dataclass(frozen=True)
class Contender:
    driver: Driver
    setting: str
    repetitions: int

    def time(self, case: suite.Case, scratch: Path) -> float:
        """The shortest run in seconds. Raises if a result is wrong, or a report unexpected."""
        with tempfile.TemporaryDirectory(dir=scratch) as name:
            folder = Path(name)
            log = folder / "reports"
            command: list[str | Path] = ["env", *self.setting.split(), f"FERROCL_REPORT={log}"]
            command += [sys.executable, "-S", "-m", "harness.worker", case.folder, case.source]
            self.driver.run([*command, str(self.repetitions), "0.3"], folder, folder / "cache")
            case.check(folder / "last")
            lines = log.read_text().splitlines() if log.exists() else []
            kinds = {json.loads(line)["kind"] for line in lines}
            if kinds != (DELIBERATE.get(case.name, set()) if self.setting == USUAL else set()):
                raise DriverError(f"unexpected reports: {lines}")
            return float(min(json.loads((folder / "result.json").read_text())["runs_s"]))


@dataclass(frozen=True)
class Ratio:
    """How many times longer one contender takes than another."""

    title: str
    is_shrunken: bool
    slower: Contender
    faster: Contender


def shrink(name: str, scratch: Path) -> Path:
    """Writes a description of the workload with other sizes."""
    shutil.copy(WORKLOADS / f"{name}.cl", scratch)
    sizes = "".join(f"{constant} = {value}\n" for constant, value in SHRUNKEN[name].items())
    description = scratch / f"{name}.py"
    description.write_text((WORKLOADS / f"{name}.py").read_text() + sizes)
    return description


def ratios(ours: Driver, oclgrind: Driver) -> dict[str, Ratio]:
    plain, bounds, usual = (
        Contender(ours, own, 2000) for own in ("FERROCL_CHECK=0", BOUNDS, USUAL)
    )
    settings = (f"OCLGRIND_DATA_RACES={on} OCLGRIND_UNINITIALIZED={on}" for on in (0, 1))
    theirs = [Contender(oclgrind, setting, 1) for setting in settings]
    return {
        "bounds": Ratio("Oclgrind / ours, bounds and barriers", True, theirs[0], bounds),
        "races": Ratio("Oclgrind with races and unwritten values / ours", True, theirs[1], usual),
        "cost": Ratio("Bounds and barriers / unchecked", False, bounds, plain),
        "usual": Ratio("The usual kinds / unchecked", False, usual, plain),
    }


def measure(ratio: Ratio, names: list[str], scratch: Path) -> bool:
    """Prints a table, and says whether every workload ran."""
    print(f"\n{ratio.title}, {'shrunken' if ratio.is_shrunken else 'whole'} workloads")
    found = []
    for name in names:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            path = shrink(name, Path(folder)) if ratio.is_shrunken else WORKLOADS / f"{name}.py"
            case = suite.prepare(path.resolve(), scratch)
            try:
                slow, fast = (own.time(case, scratch) for own in (ratio.slower, ratio.faster))
            except DriverError as error:
                print(f"  {name:16} FAILED: {error}")
                continue
        found.append(slow / fast)
        print(
            f"  {name:16}{slow * 1e3:10.3f} ms /{fast * 1e3:9.3f} ms ={found[-1]:9.2f}", flush=True
        )
    if found:
        print(f"  geometric mean of {len(found)}: {statistics.geometric_mean(found):.2f}")
    return len(found) == len(names)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="FerroCL's shared library")
    parser.add_argument(
        "--oclgrind",
        default="/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        help="Oclgrind's ICD library (default: Debian's)",
    )
    parser.add_argument("--only", nargs="+", choices=SHRUNKEN, default=list(SHRUNKEN))
    parser.add_argument("--tables", nargs="+", choices=["bounds", "races", "cost", "usual"])
    parser.add_argument(
        "--scratch",
        type=Path,
        default=Path(tempfile.gettempdir()) / f"opencl-bench-{os.getuid()}",
        help="where inputs and references are kept between runs",
    )
    arguments = parser.parse_args()
    try:
        ours = Driver.parse(f"ferrocl={arguments.driver}", TIMEOUT_S)
        tables = ratios(ours, Driver.parse(f"oclgrind={arguments.oclgrind}", TIMEOUT_S))
    except ValueError as error:
        parser.error(str(error))
    scratch = arguments.scratch.resolve()
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    ran = [measure(tables[name], arguments.only, scratch) for name in arguments.tables or tables]
    return 0 if all(ran) else 1


if __name__ == "__main__":
    sys.exit(main())
