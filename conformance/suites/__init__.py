"""Outside test suites. Each module finds the tests of one family and reads their output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tables import Entry


class SetupError(Exception):
    """A suite is not installed, or cannot list its tests."""


@dataclass(frozen=True)
class Finished:
    """What a test's process has left."""

    exit_status: int
    output: str
    report: str
    """The contents of the file that `$REPORT` stands for, or nothing if it was not written."""


@dataclass(frozen=True)
class Test:
    name: str
    """`suite/test`"""
    command: Sequence[str]
    judge: Callable[[Finished], Entry]
    folder: Path | None = None
    environment: dict[str, str] = field(default_factory=dict)


REPORT = "$REPORT"
"""As a value in a test's environment: the path of a file that does not exist yet."""
