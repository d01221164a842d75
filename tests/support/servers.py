"""Throwaway Postgres and Redis servers."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

from tests.support.processes import Program, find_program, free_port


class Postgres(Program):
    def __init__(self, folder, as_user):
        self.port = free_port()
        options = ["-p", self.port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"]
        command = [find_program("postgres"), "-D", folder / "data", *options]
        super().__init__(command, folder / "log", Postgres.answers, signal.SIGINT, **as_user)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self):
        """Returns its URL."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Program):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [find_program("redis-server"), "--port", self.port, "--bind", "127.0.0.1", "--save", ""]
        super().__init__(command, folder / "redis.log", lambda _: "Ready to accept" in self.output(), cwd=folder)

    def client(self):
        return redis.Redis.from_url(self.url)


@contextmanager
def running_postgres():
    initdb = find_program("initdb")
    # Postgres refuses to run as root, and another user cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder, as_user = Path(name), {"cwd": name}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            as_user["user"] = "nobody"
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, "-D", folder / "data", *options], check=True, capture_output=True, **as_user)
        with Postgres(folder, as_user) as server:
            yield server
