"""How much memory and time one job may take."""

from functools import cache
from pathlib import Path

import psutil

from audit_service.errors import Problem, ServiceError
from audit_service.settings import Settings

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
SHARE_FOR_JOBS = 0.8


def memory_limit(settings: Settings) -> int:
    return settings.job_memory_bytes or int(SHARE_FOR_JOBS * _total_memory() / settings.concurrency)


def out_of_memory(settings: Settings) -> Problem:
    detail = f"The job needed more than its {memory_limit(settings) / 2**20:,.0f} MiB of memory."
    return ServiceError(422, "memory_limit", f"{detail} Use less data, or ask for a higher limit.").problem


def out_of_time(settings: Settings) -> Problem:
    detail = f"The job ran for more than {settings.job_seconds:g} seconds."
    return ServiceError(422, "time_limit", f"{detail} Use less data, or ask for a higher limit.").problem


@cache
def _total_memory() -> int:
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return int(limit) if limit.isdigit() else psutil.virtual_memory().total
