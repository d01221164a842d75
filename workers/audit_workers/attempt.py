"""One attempt at a claimed job: compute, store the files, record the ending."""

import shutil
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog
from sqlalchemy.orm import Session

from audit_service.deployments.counts import count_list
from audit_service.deployments.models import NOUN
from audit_service.errors import database_faults
from audit_service.files.trash import ABANDONED_AFTER, discard, forget
from audit_service.jobs import leases
from audit_service.jobs.kinds import Kind
from audit_service.jobs.models import Job
from audit_service.jobs.service import children_of, new_job, require_succeeded
from audit_service.lifecycle import endings
from audit_service.projects import find_own
from audit_service.runtime import Runtime
from audit_service.settings import Settings
from audit_workers.child import compute
from audit_workers.heartbeat import Heartbeat
from audit_workers.limits import MemoryBudget
from audit_workers.task import Ending, Failure, Outcome, Postponed, Task

Answer = TypeVar("Answer")
PATIENCE_SECONDS = 300

log = structlog.get_logger()


def run_attempt(runtime: Runtime, job: Job, threads: int, memory: MemoryBudget, abort: threading.Event) -> None:
    log.info("job started", threads=threads)
    started, scratch = time.monotonic(), runtime.settings.scratch_dir / f"{job.id}.{job.attempt}"
    with Heartbeat(runtime, job) as lease:
        try:
            scratch.mkdir(mode=0o700, parents=True)
            task = _prepare(runtime, job, scratch, threads)
            ending = compute(task, memory, lease.report, lambda: lease.held and not abort.is_set())
            if not isinstance(ending, Postponed) and (job.inputs or job.traits.files):
                _patiently(partial(_store, runtime, job, ending), abort)
        except Exception as error:
            log.warning("attempt failed", exc_info=error)
            ending = Failure.of(error)
        shutil.rmtree(scratch, ignore_errors=True)
        status = _patiently(partial(_record, runtime, job, ending), abort)
    code = ending.problem.code if isinstance(ending, Failure) else None
    log.info("attempt ended", status=status, code=code, seconds=round(time.monotonic() - started, 3))


def _prepare(runtime: Runtime, job: Job, scratch: Path, threads: int) -> Task:
    deployed = {role: id_ for role, id_ in job.inputs.items() if id_.startswith(f"{NOUN}_")}  # its id is its folder
    with runtime.read() as session:
        inputs = {
            role: require_succeeded(find_own(session, job.project, Job, id_))
            for role, id_ in job.inputs.items()
            if role not in deployed
        }
        parts = [child.result for child in children_of(session, job) if child.result]
    folders = {role: read.folder for role, read in inputs.items()} | deployed
    hashes = {role: read.summary["content_hash"] for role, read in inputs.items() if "content_hash" in read.summary}
    return Task(job.id, job.project, job.kind, job.request, folders, hashes, parts, scratch, threads, runtime.settings)


def _store(runtime: Runtime, claimed: Job, ending: Outcome | Failure) -> None:
    # If the storage is away, that is the cause of a failure, and no place for a result.
    runtime.verify_storage()
    if isinstance(ending, Outcome) and ending.files:
        with runtime.write() as session:
            if not leases.hold(session, claimed):
                return
            discard(session, claimed.folder, ABANDONED_AFTER)
        for file in ending.files:
            runtime.storage.keep(file, f"{claimed.folder}/{file.name}")


def _patiently(step: Callable[[], Answer], abort: threading.Event) -> Answer:
    """Finished work waits out a restart of the database."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return step()
        except database_faults():
            if abort.wait(1) or time.monotonic() > deadline:
                raise


def _record(runtime: Runtime, claimed: Job, ending: Ending) -> str:
    with runtime.write(claimed.project) as session:
        if job := leases.hold(session, claimed):
            forget(session, job.folder)
            _apply(session, job, ending, runtime.settings)
            return job.status
        current = session.get(Job, claimed.id)
        # An earlier try at this commit may have gone through although its answer was lost.
        if current and (current.attempt, current.status) == (claimed.attempt, "succeeded"):
            return current.status
        if claimed.traits.files:
            discard(session, claimed.folder)
            if not current:
                discard(session, claimed.id)
    return "superseded"


def _apply(session: Session, job: Job, ending: Ending, settings: Settings) -> None:
    match ending:
        case Postponed():
            endings.hand_back(session, job, ending.seconds, ending.stage)
        case Failure(is_outage=True):
            endings.wait_out(session, job, ending.problem, settings, ending.retry_after)
        case Failure() if ending.problem.status >= 500:
            endings.retry(session, job, ending.problem, settings)
        case Failure():
            endings.fail(session, job, ending.problem)
        case Outcome() if ending.parts:
            parts = [new_job(job.project, Kind.PART, request, inputs=job.inputs) for request in ending.parts]
            endings.split(session, job, parts)
        case Outcome():
            endings.succeed(session, job, ending.summary, ending.result)
            count_list(session, job)
