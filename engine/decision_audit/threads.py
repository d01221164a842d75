"""How many cores the engine uses, and the one way it spreads work over them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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
    with _pool(workers, threads // workers) as pool:
        return list(pool.map(function, tasks))


def map_ahead(function: Callable[[Item], Answer], items: Iterable[Item], *, spare: int = 1) -> Iterator[Answer]:
    """Like `map`, in bounded memory, with all but `spare` threads working a few items ahead of the caller."""
    if (threads := min(thread_count(), 8)) == 1:
        yield from map(function, items)
        return
    with _pool(threads - spare, 1) as pool:
        pending: deque[Future[Answer]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads + 5:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _pool(workers: int, threads_each: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, initializer=setattr, initargs=(_allowance, "threads", threads_each))
