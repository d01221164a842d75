"""Clocks, a memory gauge and the table's rows."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


def timed(work: Callable, repeats: int = 1) -> tuple[float, object]:
    """The median seconds, and the last answer."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[repeats // 2], answer


@contextmanager
def peak_memory(process: psutil.Process) -> Iterator[list[float]]:
    """Gigabytes resident in a process and all that it started, sampled; pages they share count twice."""
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in family) / 1e9)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def row(work: str, measured: str, target: str, met: bool | None) -> None:
    print(f"| {work} | {measured} | {target} | { {True: 'yes', False: '**no**', None: ''}[met] } |", flush=True)
