"""Children fork from a server that has loaded the engine but has no threads and has run no OpenMP."""

import importlib
import multiprocessing
import multiprocessing.forkserver
import multiprocessing.resource_tracker
import os
import re
import signal
from multiprocessing.connection import Connection

# Each child would otherwise import the script that started this program for itself.
PRELOADED = ["audit_workers.preload", "audit_cli.main"]

context = multiprocessing.get_context("forkserver")


def start_forkserver() -> None:
    """Returns while it is still loading."""
    context.set_forkserver_preload(PRELOADED)
    # Otherwise a `random.py` in the current folder would stand in for the standard library's.
    os.environ["PYTHONSAFEPATH"] = "1"
    # OpenBLAS's threads spin for a while once it is loaded, on the cores that the start needs. A job asks for its own.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    multiprocessing.resource_tracker.ensure_running()
    # Inherited by the server and its children: a signal to the whole process group is for the worker alone,
    # which decides what becomes of its jobs.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    multiprocessing.forkserver.ensure_running()
    signal.pthread_sigmask(signal.SIG_SETMASK, before)


def check_forkserver() -> int:
    """Raises unless a child can load the engine. Returns the bytes of memory that each child starts with."""
    from audit_service.errors import unavailable

    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_load_engine, args=(sender,))
    with receiver:
        with sender:
            child.start()
        answer = receiver.recv()
        child.join()
    if isinstance(answer, int):
        return answer
    if re.search(r"lib[gi]?omp", answer):
        advice = "Install it with `apt-get install libgomp1`, `dnf install libgomp` or `brew install libomp`."
        raise unavailable(f"LightGBM needs an OpenMP runtime, and there is none. {advice}")
    raise unavailable(f"The engine cannot be loaded: {answer}")


def _load_engine(sender: Connection) -> None:
    import psutil

    try:
        for module in ("lightgbm", "audit_workers.computations"):
            importlib.import_module(module)
    except Exception as error:
        sender.send(f"{type(error).__name__}: {error}")
    else:
        sender.send(psutil.Process().memory_info().rss)
