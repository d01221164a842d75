"""Runs in each process of a test's service. It lets a test stop the next computation before its first step."""

import os
import signal
from contextlib import suppress
from pathlib import Path


def stop_if_asked():
    with suppress(FileNotFoundError):
        Path(os.environ["FREEZE_NEXT_FILE"]).unlink()
        os.kill(os.getpid(), signal.SIGSTOP)


os.register_at_fork(after_in_child=stop_if_asked)

# A computation gives way to its API. It must not give way to the other processes of a test run too.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.nice = lambda _: 0
