"""Runs real applications on FerroCL, checks each result against the application's own CPU path or
self-test, and confirms that kernels ran. Each check runs with empty caches, and then again.
The exit status is 1 if any fails on FerroCL."""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from apps import Application, Case, Failure, calc, clpeak, darktable, ffmpeg, hashcat, opencv
from apps.session import Driver, Session, build_witness, shell_function
from run import TARGET, WORK, newest_driver, selects
from suites import SetupError

APPLICATIONS: dict[str, Application] = {
    "clpeak": clpeak,
    "opencv": opencv,
    "ffmpeg": ffmpeg,
    "darktable": darktable,
    "hashcat": hashcat,
    "calc": calc,
}
PEERS = ("pocl", "intel")
OURS = "ferrocl"


@dataclass
class Outcome:
    failure: str = ""
    launches: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    speeds: dict[str, float] = field(default_factory=dict)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="conformance/applications", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help=f"{', '.join(APPLICATIONS)}, or NAME/CHECK")
    add("--driver", type=Path, help="the library (default: the newest one in target/)")
    add("--peers", action="store_true", help="also install and run PoCL and Intel's CPU runtime")
    add("--once", action="store_true", help="only check: no second run, and no benchmarks")
    add("--timeout", type=float, default=900, metavar="S", help="for each program (default: 900)")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    work = WORK / "applications"
    work.mkdir(parents=True, exist_ok=True)
    named = {pattern.split("/")[0] for pattern in arguments.patterns}
    if unknown := named - APPLICATIONS.keys():
        sys.exit(f"error: there is no application called {unknown.pop()}")
    results: dict[str, dict[str, Outcome]] = {}
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        try:
            drivers = [Driver(OURS, arguments.driver or newest_driver(Path(scratch)))]
            drivers += [peer(name) for name in PEERS if arguments.peers]
            witness = build_witness(Path(scratch))
            for name, application in APPLICATIONS.items():
                if named and name not in named:
                    continue
                print(f"{name} {application.install(work)}", flush=True)
                for case in application.cases(work):
                    title = f"{name}/{case.name}"
                    if selects(arguments.patterns, title):
                        results[title] = on_each(drivers, title, case, witness, work, arguments)
        except SetupError as error:
            sys.exit(f"error: {error}")
    if not results:
        sys.exit("error: no check matches")

    (work / "results.json").write_text(json.dumps(results, default=asdict, indent=1))
    if not arguments.once:
        print(f"\n{markdown(results, [driver.name for driver in drivers])}")
    failed = [title for title, outcomes in results.items() if outcomes[OURS].failure]
    print(f"{len(results) - len(failed)} pass, {len(failed)} fail", *failed)
    return 1 if failed else 0


def peer(name: str) -> Driver:
    shell_function("need_peer", name)
    prefix = Path(os.environ.get("FERROCL_PEERS", TARGET / "peers"), name)
    listed = next(prefix.glob("etc/OpenCL/vendors/*.icd")).read_text().strip()
    # A C++ program has loaded the system's libstdc++ already, which is too old for the peers.
    return Driver(name, Path(listed), {"LD_PRELOAD": str(prefix / "lib/libstdc++.so.6")})


def on_each(
    drivers: list[Driver],
    title: str,
    case: Case,
    witness: Path,
    work: Path,
    arguments: argparse.Namespace,
) -> dict[str, Outcome]:
    outcomes = {}
    with tempfile.TemporaryDirectory(dir=witness.parent) as folder:
        for driver in drivers:
            log = work / "logs" / f"{title}-{driver.name}.log"
            session = Session(driver, witness, Path(folder), log, arguments.timeout)
            outcome = outcomes[driver.name] = measure(case, session, arguments.once)
            if outcome.failure:
                print(f"fail {title} on {driver.name}: {outcome.failure}\n    {log}", flush=True)
            else:
                times = ", ".join(f"{what} {s:.2f} s" for what, s in outcome.seconds.items())
                ran = f"{outcome.launches} launches"
                print(f"pass {title} on {driver.name}: {ran}; {times}", flush=True)
    return outcomes


def measure(case: Case, session: Session, once: bool) -> Outcome:
    outcome = Outcome()
    try:
        for run in ("first",) if once else ("first", "again"):
            case.check(session)
            spent = session.take_costs()
            outcome.launches = spent.launches
            outcome.seconds |= {run: spent.seconds, f"{run}, CPU": spent.cpu_seconds}
        if case.benchmark and not once:
            outcome.speeds = case.benchmark(session)
    except Failure as failure:
        outcome.failure = str(failure)
    return outcome


def markdown(results: dict[str, dict[str, Outcome]], drivers: list[str]) -> str:
    """A row for each figure. With peers, the last column says how many times better ours is."""
    rows = [["Check", "Figure", *drivers, "Against the better peer"]]
    rows.append(["---", "---", *["--:"] * (len(drivers) + 1)])
    for title, outcomes in results.items():
        # For times, the higher figure is the worse one.
        for kind, unit, power in (("seconds", ", s", -1), ("speeds", "", 1)):
            tables = [getattr(outcomes[driver], kind) for driver in drivers]
            for figure in dict.fromkeys(figure for table in tables for figure in table):
                ours, *theirs = values = [table.get(figure) for table in tables]
                ratios = [(ours / value) ** power for value in theirs if value and ours]
                cells = ["failed" if value is None else f"{value:.4g}" for value in values]
                rows.append([title, figure + unit, *cells, f"{min(ratios):.2f}" if ratios else ""])
    columns = len(rows[0]) - (len(drivers) == 1)
    return "".join(f"| {' | '.join(row[:columns])} |\n" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
