"""Real applications. Each module installs one, and says how it is checked and timed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from apps.session import Failure, Session

__all__ = ["Application", "Case", "Failure", "Session"]


@dataclass(frozen=True)
class Case:
    name: str
    check: Callable[[Session], None]
    """Does a piece of work, and raises `Failure` if the result is wrong."""
    benchmark: Callable[[Session], dict[str, float]] | None = None
    """The speeds that the application itself measures. Higher is better."""


class Application(Protocol):
    def install(self, work: Path) -> str:
        """Installs what is missing, and gives the version."""

    def cases(self, work: Path) -> Iterator[Case]: ...
