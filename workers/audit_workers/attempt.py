"""One attempt at a claimed job: compute, store the files, record the ending."""

import shutil
import threading
import time
from pathlib import Path

import structlog
from sqlalchemy.orm import Session

from audit_service.errors import DATABASE_DOWN, Problem, explain
from audit_service.jobs import endings, leases
from audit_service.jobs.models import Job, Kind
from audit_service.jobs.service import children_of, find_succeeded, new_job
from audit_service.runtime import Runtime
from audit_service.settings import Settings
from audit_workers.child import compute
from audit_workers.heartbeat import Heartbeat
from audit_workers.task import Outcome, Task

Ending = Outcome | Problem | None
PATIENCE_SECONDS = 300

log = structlog.get_logger()


def run_attempt(runtime: Runtime, job: Job, threads: int, abort: threading.Event) -> None:
    log.info("job started", threads=threads)
    started, scratch = time.monotonic(), runtime.settings.scratch_dir / f"{job.id}.{job.attempt}"
    with Heartbeat(runtime, job) as lease:
        try:
            scratch.mkdir(parents=True)
            task = _prepare(runtime, job, scratch, threads)
            ending = compute(task, lease.report, lambda: lease.held and not abort.is_set())
            if isinstance(ending, Outcome) and ending.files and lease.renew():
                for file in ending.files:
                    runtime.storage.keep(file, f"{job.folder}/{file.name}")
        except Exception as error:
            log.warning("attempt failed", exc_info=error)
            ending = explain(error).problem
        shutil.rmtree(scratch, ignore_errors=True)
        status = _record_patiently(runtime, job, ending, abort)
    code = ending.code if isinstance(ending, Problem) else None
    log.info("attempt ended", status=status, code=code, seconds=round(time.monotonic() - started, 3))


def _prepare(runtime: Runtime, job: Job, scratch: Path, threads: int) -> Task:
    with runtime.read() as session:
        inputs = {
            role: find_succeeded(session, job.project, Kind.AUDIT if role == "audit" else Kind.DATASET, input_id).folder
            for role, input_id in job.inputs.items()
        }
        parts = [child.result for child in children_of(session, job) if child.result]
    return Task(job.id, job.project, job.kind, job.request, inputs, parts, scratch, threads, runtime.settings)


def _record_patiently(runtime: Runtime, claimed: Job, ending: Ending, abort: threading.Event) -> str:
    """Finished work waits out a restart of the database."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return _record(runtime, claimed, ending)
        except DATABASE_DOWN:
            if abort.wait(1) or time.monotonic() > deadline:
                raise


def _record(runtime: Runtime, claimed: Job, ending: Ending) -> str:
    with runtime.write(claimed.project) as session:
        if job := leases.hold(session, claimed):
            _apply(session, job, ending, runtime.settings)
            return job.status
        current = session.get(Job, claimed.id)
    # An earlier try at this commit may have gone through although its answer was lost.
    if current and (current.attempt, current.status) == (claimed.attempt, "succeeded"):
        return current.status
    runtime.storage.remove(claimed.folder if current else claimed.id)
    return "superseded"


def _apply(session: Session, job: Job, ending: Ending, settings: Settings) -> None:
    if ending is None:
        endings.hand_back(session, job)
    elif isinstance(ending, Problem) and ending.status >= 500:
        endings.retry(session, job, ending, settings)
    elif isinstance(ending, Problem):
        endings.fail(session, job, ending)
    elif ending.parts:
        parts = [new_job(job.project, Kind.PART, request, inputs=job.inputs) for request in ending.parts]
        endings.split(session, job, parts)
    else:
        endings.succeed(session, job, ending.summary, ending.result)
