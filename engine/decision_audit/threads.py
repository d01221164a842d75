"""How many cores the engine uses, and the one way it spreads work over them."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_allowance = threading.local()


def thread_count() -> int:
    """The threads that the caller may use. By default the container's CPU limit."""
    if shared := getattr(_allowance, "threads", None):
        return shared
    return int(os.environ.get("DECISION_AUDIT_THREADS") or joblib.cpu_count())


def parallel_map(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Small fits run faster side by side than with their own threads. Nested calls share the allowance."""
    tasks, threads = list(items), thread_count()
    workers = min(threads, len(tasks))
    if workers <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(workers, initializer=setattr, initargs=(_allowance, "threads", threads // workers)) as pool:
        return list(pool.map(function, tasks))
