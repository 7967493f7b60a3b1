"""The checked-in tables of expected results: a file for each suite, a line for each test."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "expected"
NOTE_MARK = "  # "


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"


@dataclass(frozen=True)
class Entry:
    """A result, and the reason for it."""

    status: Status
    note: str = ""


def read(family: str) -> dict[str, Entry]:
    """The expected result of each `suite/test` of a family."""
    entries = {}
    for path in sorted((FOLDER / family).glob("*.txt")):
        for line in filter(None, path.read_text().splitlines()):
            result, _, note = line.partition(NOTE_MARK)
            status, name = result.split(" ", 1)
            entries[f"{path.stem}/{name}"] = Entry(Status(status), note)
    return entries


def by_suite(entries: dict[str, Entry]) -> dict[str, dict[str, Entry]]:
    suites: dict[str, dict[str, Entry]] = {}
    for name, entry in sorted(entries.items()):
        suite, test = name.split("/", 1)
        suites.setdefault(suite, {})[test] = entry
    return suites


def record(family: str, statuses: dict[str, Status]) -> None:
    """Enters results. A note stays for as long as the result that it explains."""
    entries = read(family)
    for name, status in statuses.items():
        if name not in entries or entries[name].status != status:
            entries[name] = Entry(status)
    (FOLDER / family).mkdir(parents=True, exist_ok=True)
    for suite, tests in by_suite(entries).items():
        lines = (
            f"{entry.status} {test}{NOTE_MARK + entry.note if entry.note else ''}\n"
            for test, entry in tests.items()
        )
        (FOLDER / family / f"{suite}.txt").write_text("".join(lines))


def unexplained(family: str) -> list[str]:
    """The tests that do not pass, and have no note on why."""
    return [n for n, e in read(family).items() if e.status != Status.PASS and not e.note]


def markdown(family: str) -> str:
    """Counts of each result for each suite."""

    def row(title: str, entries: dict[str, Entry]) -> str:
        counts = (sum(entry.status == status for entry in entries.values()) for status in Status)
        return f"| {title} | {' | '.join(map(str, counts))} |\n"

    entries = read(family)
    suites = by_suite(entries)
    rows = [row(suite, tests) for suite, tests in suites.items()]
    if len(suites) != 1:
        rows.append(row("**all**", entries))
    return "| Suite | Passed | Failed | Skipped |\n|---|--:|--:|--:|\n" + "".join(rows)
