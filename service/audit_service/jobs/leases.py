"""A worker claims a job, renews its lease, and may write only while its attempt is the current one."""

from datetime import timedelta

from sqlalchemy import ColumnElement, and_, func, select, update
from sqlalchemy.orm import Session

from audit_service.jobs.models import Job, Kind
from audit_service.tables import now


def has_ready_job(session: Session, wanted: ColumnElement[bool]) -> bool:
    return session.scalar(select(Job.id).where(_ready(wanted)).order_by(Job.ready_at).limit(1)) is not None


def claim(session: Session, wanted: ColumnElement[bool], lease_seconds: float) -> Job | None:
    """Takes the job that has been ready longest. A study's many parts give way to whole jobs."""
    oldest = select(Job.id).where(_ready(wanted)).order_by(Job.kind == Kind.PART, Job.ready_at).limit(1)
    if not (job_id := session.scalar(oldest.with_for_update(skip_locked=True))):
        return None
    taken = update(Job).where(Job.id == job_id, _ready(wanted))
    return session.scalar(
        taken.values(
            status="running",
            stage="starting",
            attempt=Job.attempt + 1,
            ready_at=None,
            lease_ends_at=now() + timedelta(seconds=lease_seconds),
            started_at=func.coalesce(Job.started_at, now()),
        ).returning(Job)
    )


def renew(session: Session, claimed: Job, lease_seconds: float, stage: str, fraction: float) -> bool:
    """False once the job was cancelled, deleted or given to another attempt."""
    renewal = update(Job).where(_held(claimed))
    renewal = renewal.values(lease_ends_at=now() + timedelta(seconds=lease_seconds), stage=stage, fraction=fraction)
    return session.scalar(renewal.returning(Job.id)) is not None


def hold(session: Session, claimed: Job) -> Job | None:
    """The job's row, locked, if the claim still stands."""
    return session.scalar(select(Job).where(_held(claimed)).with_for_update())


def _ready(wanted: ColumnElement[bool]) -> ColumnElement[bool]:
    return and_(Job.ready_at <= now(), wanted)


def _held(claimed: Job) -> ColumnElement[bool]:
    return and_(Job.id == claimed.id, Job.attempt == claimed.attempt, Job.lease_ends_at.is_not(None))
