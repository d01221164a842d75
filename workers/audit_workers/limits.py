"""How much memory and time jobs may take."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from audit_service.errors import ServiceError, unavailable
from audit_service.settings import Settings
from audit_workers.task import Failure, Postponed

CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
# The rest is for what a job takes between two samples.
USABLE_SHARE = 0.8
ADVICE = "Use less data, or ask for a higher limit."


class MemoryBudget:
    """A worker's jobs share one budget. When it runs out the newer ones give way, so the oldest always ends."""

    def __init__(self, settings: Settings) -> None:
        memory, own_limit = settings.memory_bytes or _container_memory(), settings.job_memory_bytes or 0
        if own_limit > memory:
            raise unavailable(f"DECISION_AUDIT_JOB_MEMORY_BYTES is more than the worker's {_mebibytes(memory)}.")
        self._total = max(int(USABLE_SHARE * memory), own_limit)
        self._own_limit, self._retry_seconds = own_limit, settings.retry_seconds
        self._resident: dict[int, int] = {}
        self.inherited = 0
        """What every child shares with the fork server. It counts once."""

    @contextmanager
    def watching(self, pid: int) -> Iterator[None]:
        self._resident[pid] = 0
        try:
            yield
        finally:
            del self._resident[pid]

    def check(self, pid: int) -> Failure | Postponed | None:
        """Why the process must stop, if it must."""
        with suppress(psutil.NoSuchProcess):
            self._resident[pid] = psutil.Process(pid).memory_info().rss
        worker = psutil.Process().memory_info().rss
        limit = self._own_limit or self._total - worker
        if self._resident[pid] > limit:
            return out_of_memory(limit)
        oldest_first = self._resident.copy()
        older = list(oldest_first.values())[: list(oldest_first).index(pid)]
        others = worker + sum(max(0, size - self.inherited) for size in older)
        if older and others + self._resident[pid] > self._total:
            return Postponed(10 * self._retry_seconds, "waiting for memory")
        return None


def out_of_memory(limit: int | None = None) -> Failure:
    had = f"its {_mebibytes(max(limit, 0))} of memory" if limit else "the memory that it could get"
    return Failure(ServiceError(422, "memory_limit", f"The job needed more than {had}. {ADVICE}").problem)


def out_of_time(settings: Settings) -> Failure:
    detail = f"The job ran for more than {settings.job_seconds:g} seconds. {ADVICE}"
    return Failure(ServiceError(422, "time_limit", detail).problem)


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"


def _container_memory() -> int:
    limits = [file.read_text().strip() for file in CONTAINER_LIMITS if file.exists()]
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())])
