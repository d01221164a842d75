"""The job's row is the truth.

`status` is what users see. Workers go by two times: a job with `ready_at` may be claimed from then on, and
one with `lease_ends_at` is held by attempt number `attempt`. An unfinished job with neither waits for its
children.
"""

from datetime import datetime
from typing import Literal

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from audit_service.jobs.kinds import KINDS, Traits
from audit_service.tables import CreatedOnce, Document

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running")


class Job(CreatedOnce):
    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("project", "idempotency_key"),
        Index(None, "project", "kind", "id"),
        Index(None, "project", "series", "id"),
        Index(None, "status", "project", "kind", "id"),
    )

    kind: Mapped[str]
    request: Mapped[Document]
    inputs: Mapped[Document] = mapped_column(default=dict)
    """The jobs whose files this one reads, by role."""
    series: Mapped[str | None]
    parent_id: Mapped[str | None] = mapped_column(index=True)
    """The job that waits for this one, and fails if this one does."""
    owner_id: Mapped[str | None] = mapped_column(index=True)
    """What this job is deleted with: its parent, a score's audit or a delivery's webhook."""
    subject_id: Mapped[str | None] = mapped_column(index=True)
    """The job that a delivery tells of. It is deleted with that one too."""
    schedule_id: Mapped[str | None] = mapped_column(index=True)

    status: Mapped[str] = mapped_column(default="queued")
    stage: Mapped[str] = mapped_column(default="queued")
    fraction: Mapped[float] = mapped_column(default=0.0)
    attempt: Mapped[int] = mapped_column(default=0)
    failures: Mapped[int] = mapped_column(default=0)
    """Attempts that crashed or lost their worker."""
    outages: Mapped[int] = mapped_column(default=0, server_default="0")
    """Attempts that found another system down."""
    ready_at: Mapped[datetime | None] = mapped_column(index=True)
    lease_ends_at: Mapped[datetime | None] = mapped_column(index=True)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None] = mapped_column(index=True)

    error: Mapped[Document | None]
    summary: Mapped[Document] = mapped_column(default=dict)
    """The part of the outcome that is shown with the status."""
    result: Mapped[Document | None] = mapped_column(deferred=True)

    @property
    def traits(self) -> Traits:
        return KINDS[self.kind]

    @property
    def files(self) -> list[str]:
        """What it has stored once it has succeeded."""
        return [*self.traits.files, *self.summary.get("more_files", [])]

    @property
    def folder(self) -> str:
        """Each attempt has its own, so a stale one cannot overwrite the files of the one that counts."""
        return f"{self.id}/{self.attempt}"

    @property
    def location(self) -> str:
        return f"/v1/{self.traits.collection}/{self.id}"
