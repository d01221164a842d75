"""Housekeeping. Every worker does all of it, and doing it twice changes nothing."""

import shutil
from datetime import timedelta

import structlog
from sqlalchemy import exists, select
from sqlalchemy.orm import aliased

from audit_service.errors import ServiceError
from audit_service.files.trash import empty_trash
from audit_service.jobs import endings, leases
from audit_service.jobs.models import Job
from audit_service.jobs.service import unfinished_reader
from audit_service.runtime import Runtime
from audit_service.schedules.service import fire_due_schedules
from audit_service.tables import now

BATCH = 200
WORKER_LOST = ServiceError(500, "worker_lost", "The worker that was running the job stopped answering.").problem

log = structlog.get_logger()


def sweep(runtime: Runtime) -> None:
    _requeue_expired(runtime)
    fire_due_schedules(runtime)
    _delete_old(runtime)
    _clear_scratch(runtime)
    empty_trash(runtime)
    # For a container's health check.
    (runtime.settings.data_dir / "last-sweep").touch()


def _requeue_expired(runtime: Runtime) -> None:
    with runtime.read() as session:
        expired = session.scalars(select(Job).where(Job.lease_ends_at < now())).all()
    for seen in expired:
        with runtime.write(seen.project) as session:
            job = leases.hold(session, seen)
            if job and job.lease_ends_at == seen.lease_ends_at:
                log.warning("lease expired", job_id=job.id, attempt=job.attempt)
                endings.retry(session, job, WORKER_LOST, runtime.settings)


def _delete_old(runtime: Runtime) -> None:
    if not (days := runtime.settings.retention_days):
        return
    since, owned = now() - timedelta(days), aliased(Job)
    owns_a_newer_job = exists().where(owned.owner_id == Job.id, owned.finished_at >= since)
    old = select(Job.project, Job.id).where(Job.finished_at < since, Job.parent_id.is_(None), ~owns_a_newer_job)
    with runtime.read() as session:
        found = session.execute(old.limit(BATCH)).all()
    for project, job_id in found:
        with runtime.write(project) as session:
            if (job := session.get(Job, job_id)) and not unfinished_reader(session, job):
                endings.delete_job(session, job)


def _clear_scratch(runtime: Runtime) -> None:
    """Removes what killed workers left in this machine's working folder."""
    for folder in list(runtime.settings.scratch_dir.glob("*.*")):
        with runtime.read() as session:
            job = session.get(Job, folder.stem)
        if not (job and job.lease_ends_at and folder.suffix == f".{job.attempt}"):
            shutil.rmtree(folder, ignore_errors=True)
