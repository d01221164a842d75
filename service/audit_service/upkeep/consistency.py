"""Where rows and stored files disagree, as after a restore from a backup that was taken while the service ran."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import pyarrow
from pyarrow import parquet
from sqlalchemy import select

from audit_service.deployments.models import NOUN, DeploymentRow
from audit_service.errors import FILE_MISSING, ServiceError
from audit_service.files.mark import MARK_FILE
from audit_service.files.names import ID_PATTERN, rule_file, upload_name
from audit_service.files.trash import Trash, discard
from audit_service.jobs.kinds import KINDS, Kind
from audit_service.jobs.models import UNFINISHED, Job
from audit_service.lifecycle import endings
from audit_service.runtime import Runtime

LOST = ServiceError(*FILE_MISSING[:2], "Its stored file was lost or damaged. Send the job again.").problem


@dataclass(frozen=True)
class Mismatch:
    subject: str
    fault: str
    remedy: str = ""
    mend: Callable[[], None] | None = None


def find_mismatches(runtime: Runtime) -> Iterator[Mismatch]:
    """The service may be running: a file is trash before it is written, until its row is committed. So whatever
    the listing shows is in the trash that is read next, or belongs to a job that is read last.
    """
    names = runtime.storage.names()
    with runtime.read() as session:
        trash = set(session.scalars(select(Trash.name)))
        jobs = session.scalars(select(Job).where(Job.kind.in_([kind for kind in KINDS if KINDS[kind].files]))).all()
        deployments = session.execute(select(DeploymentRow.id, DeploymentRow.content_hash)).all()
    owned = {MARK_FILE, f"{MARK_FILE}.new", *(rule_file(each.id) for each in deployments)}
    for deployment_id, content_hash in deployments:
        if (fault := _fault(runtime, rule_file(deployment_id), content_hash)) and _is_deployed(runtime, deployment_id):
            yield Mismatch(deployment_id, f"{rule_file(deployment_id)} {fault}; restore it, or delete the deployment")
    for job in jobs:
        owned.update(needed := _needed_files(job))
        faults = [f"{name} {fault}" for name in needed if (fault := _fault(runtime, name, _digest(job, name)))]
        if faults and not _is_lost(job) and _is_unchanged(runtime, job):
            yield Mismatch(job.id, "; ".join(faults), "mark the job as failed", partial(_mark_lost, runtime, job))
        elif needed and not faults and _is_lost(job):
            yield Mismatch(job.id, "its files are back", "mark the job as succeeded", partial(_revive, runtime, job))
    nouns = {NOUN, *(traits.noun for traits in KINDS.values())}
    for name in names:
        path = PurePosixPath(name)
        top = path.parts[0]
        if name in owned or trash.intersection(map(str, (path, *path.parents))):
            continue
        if ID_PATTERN.fullmatch(top) and top.rpartition("_")[0] in nouns:
            yield Mismatch(name, "no row owns it", "delete it", partial(_remove, runtime, name))
        else:
            yield Mismatch(name, "it is no file of this service's")


def _needed_files(job: Job) -> list[str]:
    if job.status == "succeeded" or (_is_lost(job) and job.fraction == 1):
        return [f"{job.folder}/{name}" for name in job.files]
    return [upload_name(job.id)] if job.kind == Kind.DATASET and job.status in UNFINISHED else []


def _digest(job: Job, name: str) -> str | None:
    return job.request.get("sha256") if name == upload_name(job.id) else job.summary.get("content_hash")


def _fault(runtime: Runtime, name: str, digest: str | None) -> str | None:
    try:
        with runtime.storage.open(name) as file:
            if digest:
                return None if hashlib.file_digest(file, "sha256").hexdigest() == digest else "has changed"  # type: ignore[call-overload]
            json.load(file) if name.endswith(".json") else parquet.read_metadata(file)
    except FileNotFoundError:
        return "is missing"
    except (ValueError, pyarrow.ArrowException):
        return "is damaged"
    return None


def _is_lost(job: Job) -> bool:
    return job.error == LOST.model_dump()


def _is_unchanged(runtime: Runtime, seen: Job) -> bool:
    with runtime.read() as session:
        return session.scalar(select(Job.status).filter_by(id=seen.id)) == seen.status


def _is_deployed(runtime: Runtime, deployment_id: str) -> bool:
    with runtime.read() as session:
        return session.get(DeploymentRow, deployment_id) is not None


def _mark_lost(runtime: Runtime, seen: Job) -> None:
    """A result is kept, so that nothing is lost for good if the files turn up."""
    with runtime.write(seen.project) as session:
        job = session.get(Job, seen.id, with_for_update=True)
        if job and job.status == seen.status == "succeeded":
            job.status, job.stage, job.error = "failed", "failed", LOST.model_dump()
        elif job and job.status in UNFINISHED:
            endings.fail(session, job, LOST)


def _revive(runtime: Runtime, seen: Job) -> None:
    with runtime.write(seen.project) as session:
        if job := session.get(Job, seen.id):
            job.status, job.stage, job.error = "succeeded", "succeeded", None


def _remove(runtime: Runtime, name: str) -> None:
    """A job that was waiting in the backup may by now be writing the very file that it left in the copy."""
    job_id, attempt, *_ = *name.split("/"), ""
    with runtime.write() as session:
        if not (job := session.get(Job, job_id, with_for_update=True)):
            discard(session, job_id)
        elif name not in _needed_files(job) and not (job.lease_ends_at and attempt.isdecimal()):
            if job.status in UNFINISHED and attempt.isdecimal():
                job.attempt = max(job.attempt, int(attempt))
            discard(session, name)
