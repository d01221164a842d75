"""What goes into a computation and what comes out. Neither touches the database."""

import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from audit_service.errors import FILE_MISSING, OutageError, Problem, ServiceError, explain
from audit_service.files import open_storage
from audit_service.settings import Settings

Document = dict[str, Any]
Progress = Callable[[str, float], None]
# It ends a computation at once, unless that has asked for time to take its work back from another server.
STOP_SIGNAL = signal.SIGUSR1


@dataclass(frozen=True)
class Task:
    job_id: str
    project: str
    kind: str
    request: Document
    inputs: dict[str, str]
    """The stored folder of each job that this one reads, by role."""
    content_hashes: dict[str, str]
    """The SHA-256 of each snapshot among them, by role."""
    parts: list[Document]
    """The results of the parts that it was split into."""
    scratch: Path
    threads: int
    settings: Settings

    def fetch(self, role: str, name: str) -> Path:
        return self.fetch_stored(f"{self.inputs[role]}/{name}")

    def fetch_stored(self, name: str) -> Path:
        try:
            return open_storage(self.settings).fetch(name, self.scratch)
        except FileNotFoundError:
            raise ServiceError(*FILE_MISSING) from None


@dataclass(frozen=True)
class Outcome:
    summary: Document = field(default_factory=dict)
    result: Document | None = None
    files: list[Path] = field(default_factory=list)
    parts: list[Document] = field(default_factory=list)
    """The requests of parts to run first. The job is run again when they have all succeeded."""


@dataclass(frozen=True)
class Failure:
    problem: Problem
    is_outage: bool = False
    """A source, a receiver, the storage or the database was down, and may be back soon."""
    retry_after: float = 0

    @classmethod
    def of(cls, error: Exception) -> Self:
        problem = explain(error).problem
        if isinstance(error, OutageError):
            return cls(problem, True, error.retry_after)
        return cls(problem, problem.status == 503)


@dataclass(frozen=True)
class Postponed:
    """Stopped through no fault of its own, so it costs no attempt."""

    seconds: float = 0
    stage: str = "queued"


Ending = Outcome | Failure | Postponed
