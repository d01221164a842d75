"""The threads that take jobs. The embedded server and a Celery worker both run these.

Jobs go in lanes, so that a long audit holds up neither an upload nor a webhook. The cores are split into
`concurrency` shares. An audit waits for a share; a quick job takes one if it is free, and else one thread.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import structlog
from sqlalchemy import ColumnElement, Text, cast

from audit_service.jobs import leases
from audit_service.jobs.models import Job, Kind
from audit_service.runtime import Runtime
from audit_workers.attempt import run_attempt
from audit_workers.child import start_forkserver
from audit_workers.sweeper import sweep
from decision_audit.threads import thread_count

log = structlog.get_logger()


@dataclass(frozen=True)
class Lane:
    jobs: ColumnElement[bool]
    share: Literal["needed", "if free", "never"]


IS_REFERENCE = (Job.kind == Kind.DATASET) & cast(Job.request, Text).contains('"reference":')
LONG = Lane(Job.kind.in_((Kind.AUDIT, Kind.STUDY, Kind.PART)), "needed")
QUICK = Lane(Job.kind.in_((Kind.DATASET, Kind.SCORE)) & ~IS_REFERENCE, "if free")
# These mostly wait for other people's servers.
REFERENCES = Lane(IS_REFERENCE, "never")
NOTICES = Lane(Job.kind == Kind.DELIVERY, "never")


class Worker:
    """On leaving its `with` block, running jobs get a moment to finish, then are handed back."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        concurrency = min(runtime.settings.concurrency, thread_count())
        self._threads_per_share = thread_count() // concurrency
        self._shares = threading.Semaphore(concurrency)
        self._stopping, self._abort = threading.Event(), threading.Event()
        self._bells: list[threading.Event] = []
        self._threads = [self._thread(partial(sweep, runtime), threading.Event())]
        for lane in [LONG] * concurrency + [QUICK, REFERENCES, REFERENCES, NOTICES, NOTICES]:
            self._bells.append(threading.Event())
            self._threads.append(self._thread(partial(self._drain, lane), self._bells[-1]))

    def __enter__(self) -> Self:
        start_forkserver()
        self._runtime.listeners.append(self.wake)
        for thread in self._threads:
            thread.start()
        log.info("worker started", threads_per_job=self._threads_per_share)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self.wake()
        self._join(self._runtime.settings.shutdown_seconds)
        self._abort.set()
        self._join(self._runtime.settings.lease_seconds)

    def wake(self, job_id: str | None = None) -> None:
        log.debug("worker woken", job_id=job_id)
        for bell in self._bells:
            bell.set()

    def _join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._threads[1:]:
            thread.join(max(0, deadline - time.monotonic()))

    def _thread(self, step: Callable[[], None], bell: threading.Event) -> threading.Thread:
        def repeat() -> None:
            while not self._stopping.is_set():
                try:
                    step()
                except Exception as error:
                    log.error("worker step failed; it will be repeated", exc_info=error)
                bell.wait(self._runtime.settings.sweep_seconds)
                bell.clear()

        return threading.Thread(target=repeat, daemon=True)

    def _drain(self, lane: Lane) -> None:
        while self._has_work(lane):
            with self._cores(lane) as threads:
                if self._stopping.is_set():
                    return
                with self._runtime.write() as session:
                    job = leases.claim(session, lane.jobs, self._runtime.settings.lease_seconds)
                if job is None:
                    return
                with structlog.contextvars.bound_contextvars(job_id=job.id, attempt=job.attempt):
                    run_attempt(self._runtime, job, threads, self._abort)

    def _has_work(self, lane: Lane) -> bool:
        with self._runtime.read() as session:
            return leases.has_ready_job(session, lane.jobs)

    @contextmanager
    def _cores(self, lane: Lane) -> Iterator[int]:
        if lane.share != "never" and self._shares.acquire(blocking=lane.share == "needed"):
            try:
                yield self._threads_per_share
            finally:
                self._shares.release()
        else:
            yield 1
