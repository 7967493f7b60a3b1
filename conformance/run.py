#!/usr/bin/env python3
"""Runs outside test suites on FerroCL, each test in its own process, and compares the results
with the tables in expected/. The exit status is 1 if any is worse."""

import argparse
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatchcase
from pathlib import Path

import tables
from suites import REPORT, Finished, SetupError, Test, clblast, cts, piglit
from tables import Entry, Status

ROOT = Path(__file__).resolve().parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
WORK = TARGET / "conformance"
FAMILIES = ("cts", "piglit", "pyopencl", "clblast", "dpnp")

# Opens the note of a passing test that logs a skip of only some of its work.
PARTLY = "partly:"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="family", required=True)
    commands.add_parser("table", help="write the counts of expected/ into docs/conformance.md")
    for family in FAMILIES:
        command = commands.add_parser(family, help=f"run the {family} tests")
        add = command.add_argument
        if family == "cts":
            add("build", type=Path, help="the folder in which the CTS was built")
        if family == "dpnp":
            add("--one-in", type=int, default=8, metavar="N", help="of each file (default: 8)")
            add("--seed", type=int, default=0, help="decides which those are (default: 0)")
        add("patterns", nargs="*", metavar="PATTERN", help="`suite` or `suite/test`, with * and ?")
        add("--driver", type=Path, help="the library (default: the newest one in target/)")
        add("--timeout", type=float, default=600, metavar="S", help="for each test (default: 600)")
        add("--jobs", type=int, default=1, metavar="N", help="tests at once (default: 1)")
        add("--every", type=int, default=1, metavar="N", help="run only one test in N")
        add("--resume", action="store_true", help="keep the results of earlier runs")
        add("--retry", action="store_true", help="like --resume, but run failed tests again")
        add("--record", action="store_true", help="enter the results in expected/")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.family == "table":
        return write_tables()
    work = WORK / arguments.family
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        try:
            environment = isolate(arguments.driver, Path(scratch))
            everything = find_tests(arguments, work, environment)
        except SetupError as error:
            sys.exit(f"error: {error}")
        tests = [test for test in everything if selects(arguments.patterns, test.name)]
        if not tests:
            sys.exit("error: no test matches")
        results = run_all(tests[:: arguments.every], arguments, work, environment)

    suites = {test.name.split("/")[0] for test in tests}
    gone = tables.read(arguments.family).keys() - {test.name for test in everything}
    gone = {n for n in gone if n.split("/")[0] in suites and selects(arguments.patterns, n)}
    regressions = compare(arguments.family, results, work)
    for name in sorted(gone):
        print(f"MISSING {name} is in the table but not in the suite")
    if arguments.record:
        tables.record(arguments.family, {name: entry.status for name, entry in results.items()})
    return 1 if regressions or gone else 0


def isolate(driver: Path | None, scratch: Path) -> dict[str, str]:
    """An environment with empty caches, in which the loader finds just this driver."""
    if driver is None:
        driver = newest_driver(scratch)
    elif not driver.is_file():
        raise SetupError(f"{driver} does not exist")
    (scratch / "ferrocl.icd").write_text(f"{driver.resolve()}\n")
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("OCL_ICD_")}
    return inherited | dict.fromkeys(("OCL_ICD_VENDORS", "XDG_CACHE_HOME", "TMPDIR"), str(scratch))


def newest_driver(scratch: Path) -> Path:
    """A copy of the library that was built last, which a further build cannot disturb."""
    built = TARGET.glob("*/deps/libferrocl_icd.so")
    if not (newest := max(built, key=lambda path: path.stat().st_mtime, default=None)):
        raise SetupError("there is no driver library; run `cargo build --release`")
    print(f"driver: {newest}")
    return Path(shutil.copy(newest, scratch))


def find_tests(
    arguments: argparse.Namespace, work: Path, environment: dict[str, str]
) -> list[Test]:
    match arguments.family:
        case "cts":
            return list(cts.find(arguments.build))
        case "piglit":
            return list(piglit.find())
        case "clblast":
            return list(clblast.find())
    # The other families must run without pytest.
    from suites import dpnp_tests, pyopencl_tests

    if arguments.family == "dpnp":
        return list(dpnp_tests.find(arguments.one_in, arguments.seed))
    return list(pyopencl_tests.find(work, environment))


def selects(patterns: list[str], name: str) -> bool:
    parts = (name, name.split("/")[0])
    return not patterns or any(p == name or fnmatchcase(n, p) for p in patterns for n in parts)


def run_all(
    tests: list[Test], arguments: argparse.Namespace, work: Path, environment: dict[str, str]
) -> dict[str, Entry]:
    """Each result goes into a journal at once, where a later line overrules an earlier one."""
    known: dict[str, Entry] = {}
    with (work / "journal.jsonl").open("a+", buffering=1) as journal:
        journal.seek(0)
        for name, status, note in map(json.loads, journal):
            known[name] = Entry(Status(status), note)
            if not (arguments.resume or arguments.retry) or (arguments.retry and status == "fail"):
                del known[name]
        waiting = [test for test in tests if test.name not in known]
        pool = ThreadPoolExecutor(arguments.jobs)
        runs = {pool.submit(run, t, arguments.timeout, work, environment): t for t in waiting}
        try:
            for count, future in enumerate(as_completed(runs), len(tests) - len(waiting) + 1):
                name, (entry, seconds) = runs[future].name, future.result()
                known[name] = entry
                journal.write(json.dumps([name, entry.status, entry.note]) + "\n")
                progress = f"[{count}/{len(tests)}] {entry.status} {seconds:5.1f} s {name}"
                print(progress, entry.note, flush=True)
        finally:
            pool.shutdown(cancel_futures=True)

    results = {test.name: known[test.name] for test in tests}
    for name, expected in tables.read(arguments.family).items():
        said_skip = name in results and results[name].status == Status.SKIP and results[name].note
        if said_skip and expected.status == Status.PASS and expected.note.startswith(PARTLY):
            results[name] = expected
    return results


def log_of(work: Path, name: str) -> Path:
    suite, test = name.split("/", 1)
    return work / "logs" / suite / (re.sub(r"[^\w.-]+", "_", test) + ".log")


def run(test: Test, timeout: float, work: Path, environment: dict[str, str]) -> tuple[Entry, float]:
    log = log_of(work, test.name)
    log.parent.mkdir(parents=True, exist_ok=True)
    began = time.monotonic()
    with tempfile.TemporaryDirectory(dir=environment["TMPDIR"]) as folder, log.open("wb") as output:
        report = Path(folder, "report")
        own = {k: str(report) if v == REPORT else v for k, v in test.environment.items()}
        try:
            status = subprocess.run(
                test.command,
                cwd=test.folder or folder,
                env=environment | own,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=timeout,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            return Entry(Status.FAIL, "out of time"), timeout
        reported = ""
        with contextlib.suppress(FileNotFoundError):
            reported = report.read_text()
    if status < 0:
        entry = Entry(Status.FAIL, f"crash: {signal.strsignal(-status)}")
    else:
        entry = test.judge(Finished(status, log.read_text(errors="replace"), reported))
    return entry, time.monotonic() - began


def compare(family: str, results: dict[str, Entry], work: Path) -> int:
    """Prints what differs from the tables, and counts the regressions. A test that is not listed
    must pass, and a new skip is a regression even of a test that failed."""
    expected = tables.read(family)
    regressions = 0
    for name, result in results.items():
        wanted = expected.get(name, Entry(Status.PASS)).status
        if result.status == Status.PASS != wanted:
            print(f"better: {name} passes, and is listed as {wanted}")
        elif result.status != wanted:
            print(f"WORSE: {result.status} {name} {result.note}\n    {log_of(work, name)}")
            regressions += 1
    counts = (f"{sum(r.status == status for r in results.values())} {status}" for status in Status)
    print(f"{', '.join(counts)}; {regressions} worse than expected")
    return regressions


def write_tables() -> int:
    page = ROOT / "docs" / "conformance.md"
    text = page.read_text()
    for family in FAMILIES:
        mark = f"<!-- {family} -->\n"
        text = re.sub(rf"{mark}(\|.*\n)*", mark + tables.markdown(family), text)
        print(f"{family}\n\n{tables.markdown(family)}")
    page.write_text(text)
    unexplained = [f"{family}: {n}" for family in FAMILIES for n in tables.unexplained(family)]
    for name in unexplained:
        print(f"no reason is noted for {name}")
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
