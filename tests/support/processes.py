"""Programs that tests start on loopback and stop again."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90, every=0.02):
    """Returns the condition's first true value. It asks ever more seldom, to leave the cores to what it waits for."""
    started = time.monotonic()
    while not (value := condition()):
        if (waited := time.monotonic() - started) > seconds:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(max(every, min(waited / 20, 0.2)))
    return value


def find_program(name):
    """Skips the test if it is not installed. Debian keeps Postgres' programs and PgBouncer off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    path = shutil.which(name, path=os.pathsep.join([*map(str, debian), os.environ["PATH"], "/usr/sbin"]))
    return path or pytest.skip(f"{name} is not installed")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_stopped(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_STOPPED
    return False


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Program:
    """Can be stopped and started again. Its output goes to `log`."""

    def __init__(self, command, log, is_up, stop_signal=signal.SIGTERM, **options):
        self.command, self.log, self.options = [str(word) for word in command], Path(log), options
        self.is_up, self.stop_signal, self.process = is_up, stop_signal, None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def launch(self):
        """Does nothing if it is running."""
        if not self.running:
            with self.log.open("ab") as log:
                self._earlier_output = log.tell()
                self.process = psutil.Popen(
                    self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
                )

    def start(self):
        self.launch()
        wait_until(lambda: not self.running or self.is_up(self), every=0.05)
        assert self.running, self.output()
        return self

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def output(self):
        """Since it was last started."""
        return self.log.read_bytes()[self._earlier_output :].decode()

    def stop(self, how=None):
        """Returns the exit code."""
        if not self.running:
            return None
        self.process.resume()
        self.process.send_signal(how or self.stop_signal)
        try:
            return self.process.wait(60)
        except psutil.TimeoutExpired:
            self.process.kill()
            raise

    def kill(self):
        self.stop(signal.SIGKILL)
