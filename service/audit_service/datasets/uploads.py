"""Streaming a request's body into storage."""

import hashlib
import re
from collections.abc import AsyncIterator, Callable, Iterator

from anyio import from_thread

from audit_service.errors import ServiceError
from audit_service.files.names import upload_name
from audit_service.files.trash import forget
from audit_service.jobs.models import Job
from audit_service.jobs.service import check_room
from audit_service.jobs.submission import Submitter
from audit_service.storing import store_with_row

FORM_START, HEAD_BYTES = re.compile(rb"--\S+\r\ncontent-disposition: *form-data", re.IGNORECASE), 200


def accept_upload(submitter: Submitter, job: Job, body: AsyncIterator[bytes]) -> Job:
    runtime, digest = submitter.creation.context.runtime, hashlib.sha256()

    def submit() -> Job:
        job.request |= {"sha256": digest.hexdigest()}
        return submitter.submit(job, lambda session: forget(session, job.id))

    # Before a long upload. A repeat is let through, since it adds no job.
    if not submitter.creation.idempotency_key:
        with runtime.read() as session:
            check_room(session, job.project, runtime.settings.max_queued_jobs)
    return store_with_row(runtime, job, upload_name(job.id), _checked(_pull(body), digest.update), submit)


def _checked(chunks: Iterator[bytes], see: Callable[[bytes], None]) -> Iterator[bytes]:
    head = b""
    for chunk in chunks:
        if len(head) < HEAD_BYTES and FORM_START.match(head := head + chunk[:HEAD_BYTES]):
            raise ServiceError(422, "form_upload", "Send the file's bytes as the body, not as a multipart form.")
        see(chunk)
        yield chunk
    if not head:
        raise ServiceError(422, "empty_file", "The body is empty. Send the file's bytes as the body.")


def _pull(body: AsyncIterator[bytes]) -> Iterator[bytes]:
    async def next_chunk() -> bytes | None:
        return await anext(body, None)

    while (chunk := from_thread.run(next_chunk)) is not None:
        yield chunk
