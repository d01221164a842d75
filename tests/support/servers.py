"""Throwaway Postgres, PgBouncer and Redis servers."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psycopg
import redis

from tests.support.processes import Program, find_program, free_port, signal_all

MEMORY = Path("/dev/shm")


class Postgres(Program):
    def __init__(self, folder, as_user):
        self.port = free_port()
        options = ["-p", self.port, "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"]
        command = [find_program("postgres"), "-D", folder / "data", *options]
        super().__init__(command, folder / "log", Postgres.answers, signal.SIGINT, **as_user)

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def execute(self, statements):
        """Returns the rows, if there are any."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statements)
            return cursor.description and cursor.fetchall()

    @contextmanager
    def frozen(self):
        self.process.suspend()
        processes = [self.process, *self.process.children()]
        try:
            signal_all(processes, signal.SIGSTOP)
            yield
        finally:
            signal_all(processes, signal.SIGCONT)

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self):
        """Returns its URL."""
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(Program):
    def __init__(self, folder, certificate=None):
        """With a trustme certificate it speaks TLS."""
        self.port = free_port()
        self.url, listening = f"redis://127.0.0.1:{self.port}/0", ["--port", self.port]
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(pem := folder / "redis.pem")
            self.url = self.url.replace("redis", "rediss")
            listening = ["--port", 0, "--tls-port", self.port, "--tls-auth-clients", "no"]
            listening += ["--tls-cert-file", pem, "--tls-key-file", pem]
        command = [find_program("redis-server"), *listening, "--bind", "127.0.0.1", "--save", ""]
        super().__init__(command, folder / "redis.log", lambda _: "Ready to accept" in self.output(), cwd=folder)

    def client(self):
        return redis.Redis.from_url(self.url)


@contextmanager
def _unprivileged_folder():
    """Postgres and PgBouncer refuse to run as root, and another user cannot enter pytest's own folders."""
    # Removing the thousands of files of a run's databases from a disk can take many seconds.
    in_memory = MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2**31
    with tempfile.TemporaryDirectory(prefix="postgres-", dir=MEMORY if in_memory else None) as name:
        as_user = {"cwd": name}
        if os.geteuid() == 0:
            shutil.chown(name, "nobody")
            as_user["user"] = "nobody"
        yield Path(name), as_user


@contextmanager
def running_pgbouncer(postgres, user="postgres"):
    """In transaction mode, with so few server connections that clients keep swapping them."""
    program, port = find_program("pgbouncer"), free_port()
    with _unprivileged_folder() as (folder, as_user):
        (folder / "users").write_text(f'"{user}" ""')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 4\n"
            "server_round_robin = 1\nserver_login_retry = 1\n"
        )
        command = [program, folder / "ini"]
        # Its own quick way out is SIGQUIT, which a shell's background job ignores.
        with Program(
            command, folder / "log", lambda it: "process up" in it.output(), signal.SIGKILL, **as_user
        ) as pooler:
            pooler.port, pooler.url = port, partial(Postgres.url, pooler)
            yield pooler


@contextmanager
def running_postgres():
    initdb = find_program("initdb")
    with _unprivileged_folder() as (folder, as_user):
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([initdb, "-D", folder / "data", *options], check=True, capture_output=True, **as_user)
        with Postgres(folder, as_user) as server:
            yield server
