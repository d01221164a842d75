"""Claims jobs and runs them. Celery's tasks and the embedded server's threads both call this."""

import threading
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Self

import structlog

from audit_service.jobs import leases
from audit_service.jobs.kinds import Lane
from audit_service.jobs.models import Job
from audit_service.jobs.turns import next_in_turn
from audit_service.runtime import Runtime
from audit_workers.attempt import run_attempt
from audit_workers.forkserver import check_forkserver, start_forkserver
from audit_workers.limits import MemoryBudget
from audit_workers.sweeper import CHORES
from decision_audit.threads import thread_count

log = structlog.get_logger()


@dataclass(frozen=True)
class Room:
    """How many of a lane's jobs one worker runs at once."""

    slots: int
    per_project: int | None = None
    """Leaves room for other projects while one's jobs are slow."""


class Worker:
    """It sweeps while inside its `with` block. On leaving, it lets running jobs finish."""

    def __init__(self, runtime: Runtime, lanes: Collection[Lane] = tuple(Lane)) -> None:
        self.runtime = runtime
        audits = min(runtime.settings.concurrency, thread_count())
        # References and webhooks mostly wait for other people's servers, so many fit.
        self.rooms = {
            Lane.AUDITS: Room(audits),
            Lane.TABLES: Room(3, 1),
            Lane.REFERENCES: Room(16, 2),
            Lane.WEBHOOKS: Room(16, 2),
        }
        self.lanes = lanes
        self._threads_per_audit = thread_count() // audits
        self._memory = MemoryBudget(runtime.settings)
        self._held: dict[Lane, list[Job]] = {lane: [] for lane in Lane}
        self._claiming = {lane: threading.Lock() for lane in Lane}
        self._stopping, self._abort, self._stopped = threading.Event(), threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        start_forkserver()
        self._memory.inherited = check_forkserver()
        for chore in CHORES:
            self.repeat(partial(chore, self.runtime))
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        try:
            self._wait_until_idle()
        except KeyboardInterrupt:
            self.abort()
            self._wait_until_idle()
        self._stopped.set()

    def on_signal(self, name: str) -> None:
        """A deploy's SIGTERM lets jobs finish. Ctrl-C, or any second signal, does not wait for them."""
        self.stop() if name == "SIGTERM" and not self._stopping.is_set() else self.abort()

    def stop(self) -> None:
        """Takes no more jobs. Those that outlast `shutdown_seconds`, if it is set, are handed back."""
        if not self._stopping.is_set():
            self._stopping.set()
            threading.Thread(target=self._drain, daemon=True).start()  # a signal's handler may not log

    def abort(self) -> None:
        """Hands running jobs back at once, which costs them no attempt."""
        self._stopping.set()
        self._abort.set()

    def held_by_project(self, lane: Lane) -> Counter[str]:
        return Counter(job.project for job in list(self._held[lane]))

    def claim(self, lane: Lane) -> Job | None:
        """The job whose turn it is, if there is room for one. It must then be `run`."""
        room = self.rooms[lane]
        with self._claiming[lane]:
            held = self.held_by_project(lane)
            if self._stopping.is_set() or held.total() >= room.slots:
                return None
            barred = [project for project, count in held.items() if count >= (room.per_project or room.slots)]
            with self.runtime.read() as session:
                if not next_in_turn(session, lane, barred):
                    return None
            with self.runtime.write(f":{lane}") as session:
                job = leases.claim(session, lane, barred, self.runtime.settings.lease_seconds)
            if job:
                self._held[lane].append(job)
            return job

    def run(self, job: Job) -> None:
        lane = job.traits.lane
        # Beside an audit, which has the cores, any other job gets one thread.
        has_cores = lane == Lane.AUDITS or (lane == Lane.TABLES and not self._held[Lane.AUDITS])
        with structlog.contextvars.bound_contextvars(job_id=job.id, attempt=job.attempt):
            try:
                run_attempt(self.runtime, job, self._threads_per_audit if has_cores else 1, self._memory, self._abort)
            except Exception as error:
                log.error("attempt not recorded; its lease will run out", exc_info=error)
            finally:
                self._held[lane].remove(job)

    def repeat(self, step: Callable[[], object], wake_event: threading.Event | None = None) -> None:
        """Calls `step` at every sweep, and when woken, in a thread of its own, so that it holds up no other."""
        wake_event = wake_event or threading.Event()

        def loop() -> None:
            while not self._stopped.is_set():
                try:
                    step()
                except Exception as error:
                    log.error("worker step failed; it will be repeated", exc_info=error)
                wake_event.wait(self.runtime.settings.sweep_seconds)
                wake_event.clear()

        threading.Thread(target=loop, daemon=True).start()

    def _drain(self) -> None:
        if running := sum(map(len, self._held.values())):
            log.info("waiting for running jobs; a second signal hands them back", jobs=running)
        self._stopped.wait(self.runtime.settings.shutdown_seconds)
        self.abort()

    def _wait_until_idle(self) -> None:
        for lock in self._claiming.values():
            with lock:  # a claim that began before the stop
                pass
        while any(self._held.values()):
            self._stopped.wait(0.05)
