"""Accepting a job over HTTP, once however often the request is repeated."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import structlog
from fastapi import Depends, Header, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from audit_service.errors import RETRY_SOON, ServiceError
from audit_service.http.context import Context
from audit_service.jobs.models import Job
from audit_service.jobs.service import check_room, enqueue

log = structlog.get_logger()


@dataclass
class Submitter:
    context: Context
    response: Response
    idempotency_key: Annotated[
        str | None, Header(max_length=255, description="Repeating a request with the same key returns the same job.")
    ] = None

    def submit(self, job: Job, check: Callable[[Session], object]) -> Job:
        """Returns `job`, or the one that this key has already made. `check` may refuse a new one."""
        content = json.dumps([job.kind, job.request, job.inputs, job.series], sort_keys=True)
        job.fingerprint = hashlib.sha256(content.encode()).hexdigest()
        job.idempotency_key = self.idempotency_key or None
        runtime = self.context.runtime
        with runtime.write(job.project) as session:
            if earlier := _earlier_job(session, job):
                job = earlier
            else:
                check_room(session, job.project, runtime.settings.max_queued_jobs)
                check(session)
                enqueue(session, job)
        log.info("job accepted", job_id=job.id, repeated=bool(earlier))
        self.response.headers.update({"Location": job.location, **RETRY_SOON})
        return job


Submission = Annotated[Submitter, Depends()]


def _earlier_job(session: Session, job: Job) -> Job | None:
    if not job.idempotency_key:
        return None
    earlier = session.scalar(select(Job).filter_by(project=job.project, idempotency_key=job.idempotency_key))
    if earlier and earlier.fingerprint != job.fingerprint:
        raise ServiceError(
            422, "idempotency_key_reused", "This Idempotency-Key was already used for a different request."
        )
    return earlier
