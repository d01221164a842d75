"""The ways that an attempt or a job ends. Call them in a transaction that names the job's project."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from audit_service.errors import Problem
from audit_service.files.names import upload_name
from audit_service.files.trash import discard
from audit_service.jobs.kinds import Kind
from audit_service.jobs.models import UNFINISHED, Job, Status
from audit_service.jobs.service import children_of, enqueue, make_ready
from audit_service.series.service import place_in_series
from audit_service.settings import Settings
from audit_service.tables import Document, now
from audit_service.webhooks.events import notify_finished

LONGEST_WAIT_SECONDS = 24 * 3_600


def succeed(session: Session, job: Job, summary: Document, result: Document | None) -> None:
    job.summary, job.result, job.fraction = job.summary | summary, result, 1.0
    if job.series:
        place_in_series(session, job)
    _finish(session, job, "succeeded")


def fail(session: Session, job: Job, problem: Problem) -> None:
    job.error = problem.model_dump()
    _finish(session, job, "failed")


def cancel(session: Session, job: Job) -> None:
    session.refresh(job, with_for_update=True)
    if job.status in UNFINISHED:
        _finish(session, job, "cancelled")


def split(session: Session, job: Job, parts: Sequence[Job]) -> None:
    job.lease_ends_at, job.stage = None, "waiting for its parts"
    enqueue(session, job, parts)


def hand_back(session: Session, job: Job, after_seconds: float = 0, stage: str = "queued") -> None:
    if job.traits.files:
        discard(session, job.folder)
    job.status, job.stage, job.fraction, job.lease_ends_at = "queued", stage, 0.0, None
    make_ready(session, job, after_seconds)


def retry(session: Session, job: Job, problem: Problem, settings: Settings) -> None:
    """After a crash, or the loss of its worker."""
    job.failures += 1
    _try_again(session, job, problem, job.failures, settings.max_attempts, settings.retry_seconds)


def wait_out(session: Session, job: Job, problem: Problem, settings: Settings, retry_after: float) -> None:
    """While another system is down. A schedule's run waits longer, since nobody is there to send it again."""
    job.outages += 1
    attempts = job.traits.attempts(settings) * (2 if job.schedule_id else 1)
    _try_again(session, job, problem, job.outages, attempts, settings.retry_seconds, retry_after)


def _try_again(
    session: Session, job: Job, problem: Problem, made: int, allowed: int, first_wait: float, least_wait: float = 0
) -> None:
    if made < allowed:
        wait = min(max(first_wait * job.traits.backoff ** (made - 1), least_wait), LONGEST_WAIT_SECONDS)
        hand_back(session, job, wait, f"waiting to try again: {problem.detail}")
    else:
        fail(session, job, problem.model_copy(update={"detail": f"{problem.detail} Attempts: {allowed}."}))


def _finish(session: Session, job: Job, status: Status) -> None:
    job.status, job.stage, job.finished_at, job.ready_at, job.lease_ends_at = (status, status, now(), None, None)
    if status != "succeeded":
        if job.traits.files:
            discard(session, job.id)
        for child in children_of(session, job):
            cancel(session, child)
    elif job.kind == Kind.DATASET:
        discard(session, upload_name(job.id))
    parent = session.get(Job, job.parent_id) if job.parent_id else None
    if parent is None:
        notify_finished(session, job)
    elif parent.status in UNFINISHED:
        _tell_parent(session, parent, job)


def _tell_parent(session: Session, parent: Job, child: Job) -> None:
    if child.error:
        fail(session, parent, Problem.model_validate(child.error))
    elif child.status == "cancelled":
        cancel(session, parent)
    else:
        counts = select(func.count(Job.finished_at), func.count()).where(Job.parent_id == parent.id)
        done, total = session.execute(counts).one()
        if parent.status == "running":
            parent.stage, parent.fraction = f"{done} of {total} parts done", done / (total + 1)
        if done == total:
            make_ready(session, parent)
