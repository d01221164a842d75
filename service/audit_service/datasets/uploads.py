"""Streaming a request's body into storage."""

import hashlib
import re
from collections.abc import AsyncIterator, Iterator
from datetime import timedelta

from anyio import from_thread
from sqlalchemy.exc import SQLAlchemyError

from audit_service.errors import ServiceError
from audit_service.files.storage import Storage
from audit_service.files.trash import discard, forget
from audit_service.jobs.models import Job, upload_name
from audit_service.jobs.service import check_room
from audit_service.jobs.submission import Submitter

ABANDONED_AFTER = timedelta(days=1)
FORM_START, HEAD_BYTES = re.compile(rb"--\S+\r\ncontent-disposition: *form-data", re.IGNORECASE), 200


def accept_upload(submitter: Submitter, job: Job, body: AsyncIterator[bytes]) -> Job:
    """The file counts as trash until its job exists, so an upload that the process dies in is removed too."""
    runtime = submitter.context.runtime
    with runtime.write() as session:
        if not submitter.idempotency_key:
            check_room(session, job.project, runtime.settings.max_queued_jobs)
        discard(session, job.id, ABANDONED_AFTER)
    try:
        job.request |= {"sha256": _store(runtime.storage, upload_name(job.id), _pull(body))}
        accepted = submitter.submit(job, lambda session: forget(session, job.id))
    except BaseException as error:
        # After a database error the commit may have gone through. If not, the file is still trash.
        if not isinstance(error, SQLAlchemyError):
            runtime.storage.remove(job.id)
        raise
    if accepted is not job:
        runtime.storage.remove(job.id)
    return accepted


def _store(storage: Storage, name: str, chunks: Iterator[bytes]) -> str:
    digest, head = hashlib.sha256(), b""
    with storage.open(name, "wb") as file:
        for chunk in chunks:
            if len(head) < HEAD_BYTES and FORM_START.match(head := head + chunk[:HEAD_BYTES]):
                raise ServiceError(422, "form_upload", "Send the file's bytes as the body, not as a multipart form.")
            digest.update(chunk)
            file.write(chunk)
        if not file.tell():
            raise ServiceError(422, "empty_file", "The body is empty. Send the file's bytes as the body.")
    storage.flush(name)
    return digest.hexdigest()


def _pull(body: AsyncIterator[bytes]) -> Iterator[bytes]:
    async def next_chunk() -> bytes | None:
        return await anext(body, None)

    while (chunk := from_thread.run(next_chunk)) is not None:
        yield chunk
