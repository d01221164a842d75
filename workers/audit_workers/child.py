"""A computation runs in a process of its own, so that it can be killed and can crash alone."""

import gc
import multiprocessing
import multiprocessing.forkserver
import multiprocessing.resource_tracker
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import psutil
import structlog

from audit_service.errors import Problem, ServiceError, explain
from audit_service.logs import configure_logging
from audit_workers.limits import memory_limit, out_of_memory, out_of_time
from audit_workers.task import Outcome, Progress, Task

# Each child would otherwise import the engine, and the script that started this program, for itself.
PRELOADED = ["audit_workers.child", "audit_workers.computations", "audit_cli.main"]
WATCH_SECONDS = 0.1
# Answers and heartbeats go ahead of a computation that is using every core.
NICENESS = 10

log = structlog.get_logger()
forkserver = multiprocessing.get_context("forkserver")
# Starting a process polls all the others, which is not safe beside a `join` in another thread.
_bookkeeping = threading.Lock()


def start_forkserver() -> None:
    """Children fork from a server that has loaded the engine but has no threads and has run no OpenMP."""
    forkserver.set_forkserver_preload(PRELOADED)
    # Otherwise a `random.py` in the current folder would stand in for the standard library's.
    os.environ["PYTHONSAFEPATH"] = "1"
    multiprocessing.resource_tracker.ensure_running()
    # Inherited by the server and its children: a signal to the whole process group is for the worker alone,
    # which decides what becomes of its jobs.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    multiprocessing.forkserver.ensure_running()
    signal.pthread_sigmask(signal.SIG_SETMASK, before)


def compute(task: Task, progress: Progress, is_wanted: Callable[[], bool]) -> Outcome | Problem | None:
    """None if it was stopped because it was no longer wanted."""
    receiver, sender = forkserver.Pipe(duplex=False)
    child = forkserver.Process(target=_run, args=(task, sender))
    with receiver:
        with sender, _bookkeeping:
            child.start()
        try:
            return _watch(child, receiver, task, progress, is_wanted)
        finally:
            with _bookkeeping:
                child.kill()
                child.join()
                child.close()


def _watch(
    child: BaseProcess, receiver: Connection, task: Task, progress: Progress, is_wanted: Callable[[], bool]
) -> Outcome | Problem | None:
    deadline, most_memory = time.monotonic() + task.settings.job_seconds, memory_limit(task.settings)
    while is_wanted():
        if receiver.poll(WATCH_SECONDS):
            try:
                message = receiver.recv()
            except (EOFError, OSError):
                with _bookkeeping:
                    child.join(1)
                detail = f"The computation's process died (exit code {child.exitcode})."
                return ServiceError(500, "job_crashed", detail).problem
            if not isinstance(message, tuple):
                return message
            progress(*message)
        if time.monotonic() > deadline:
            return out_of_time(task.settings)
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(child.pid).memory_info().rss > most_memory:
                return out_of_memory(task.settings)
    return None


def _run(task: Task, sender: Connection) -> None:
    from audit_workers.computations import run_task

    # A collection would copy every page that is shared with the fork server.
    gc.freeze()
    os.nice(NICENESS)
    threading.Thread(target=_die_with_worker, daemon=True).start()
    configure_logging(task.settings.log_level)
    tempfile.tempdir = str(task.scratch)
    sending = threading.Lock()

    def send(message: object) -> None:
        with sending:
            sender.send(message)

    try:
        send(run_task(task, lambda stage, fraction: send((stage, float(fraction)))))
    except MemoryError:
        send(out_of_memory(task.settings))
    except Exception as error:
        problem = explain(error).problem
        if problem.status >= 500:
            log.error("computation failed", job_id=task.job_id, code=problem.code, exc_info=error)
        send(problem)


def _die_with_worker() -> None:
    if worker := multiprocessing.parent_process():
        wait([worker.sentinel])
        os._exit(1)
