"""What goes into a computation and what comes out. Neither touches the database."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from audit_service.files.storage import Storage
from audit_service.settings import Settings
from audit_service.tables import Document

Progress = Callable[[str, float], None]


@dataclass(frozen=True)
class Task:
    job_id: str
    project: str
    kind: str
    request: Document
    inputs: dict[str, str]
    """The stored folder of each job that this one reads, by role."""
    parts: list[Document]
    """The results of the parts that it was split into."""
    scratch: Path
    threads: int
    settings: Settings

    def fetch(self, role: str, name: str) -> Path:
        return Storage(self.settings).fetch(f"{self.inputs[role]}/{name}", self.scratch)


@dataclass(frozen=True)
class Outcome:
    summary: Document = field(default_factory=dict)
    result: Document | None = None
    files: list[Path] = field(default_factory=list)
    parts: list[Document] = field(default_factory=list)
    """The requests of parts to run first. The job is run again when they have all succeeded."""
