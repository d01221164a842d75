"""The service as real processes.

with embedded(folder) as service:
    service.client.audit(service.client.upload_world(simulate()))

Keyword arguments are settings, such as `max_attempts=2`. `threads=None` leaves the default.
"""

import json
import os
import secrets
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from unittest import mock

import fsspec
import httpx
import psutil
from sqlalchemy import update
from typer.testing import CliRunner

from audit_service.files.mark import MARK_FILE
from audit_service.jobs.models import Job
from audit_service.keys.service import create_key
from audit_service.runtime import Runtime
from audit_service.settings import Settings
from audit_service.tables import now
from tests.support.client import Client, id_of
from tests.support.processes import Program, free_port, is_alive, is_stopped, wait_until
from tests.support.servers import Redis, running_pgbouncer, running_postgres

COMMAND = Path(sys.executable).with_name("decision-audit")


def environment(settings):
    """This process's environment, with these settings in place of its own."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DECISION_AUDIT_")}
    return inherited | {
        f"DECISION_AUDIT_{name.upper()}": json.dumps(value) if isinstance(value, dict | list) else str(value)
        for name, value in settings.items()
        if value is not None
    }


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).status_code == 200
    return False


def run_command(*arguments, exit_code=0, typed=None, **settings):
    """Inside this process, which spares the seconds of a start. Only for a command that ends by itself."""
    from audit_cli.main import app

    variables = dict.fromkeys(os.environ) | environment(settings)
    with mock.patch("audit_service.logs.configure_logging"):
        done = CliRunner().invoke(app, list(map(str, arguments)), typed, env=variables, catch_exceptions=False)
    assert done.exit_code == exit_code, done.output
    return done.output.strip()


class Deployment:
    """`api` and `workers` are its programs. Embedded, they are one and the same."""

    def __init__(self, folder, settings, wrapper=()):
        self.folder, self.port = Path(folder), free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = {"api_key": secrets.token_urlsafe(), "threads": 1, "data_dir": self.folder / "data"}
        # A loaded machine must not pass for a frozen database or a lost worker.
        self.settings |= {"database_seconds": 60, "lease_seconds": 300, "shutdown_seconds": 0}
        self.settings |= settings
        self.url, self.key = f"http://127.0.0.1:{self.port}", self.settings["api_key"]
        self.client = Client(self.url, self.key)
        self.api, self.workers, self.wrapper = None, [], wrapper

    def add_api(self, command):
        self.api = self._program(command, [command, "--port", self.port], lambda _: answers(f"{self.url}/healthz"))

    def add_worker(self, *options):
        name = f"worker-{len(self.workers)}"
        arguments = ["worker", "--data-dir", self.folder / name, *options]
        self.workers.append(self._program(name, arguments, lambda worker: "worker started" in worker.output()))

    def _program(self, name, arguments, is_up):
        path = filter(None, [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")])
        hook = {"PYTHONPATH": os.pathsep.join(path), "FREEZE_NEXT_FILE": str(self.folder / "freeze")}
        options = {"env": environment(self.settings) | hook, "cwd": self.folder}
        return Program([*self.wrapper, COMMAND, *arguments], self.folder / f"{name}.log", is_up, **options)

    @property
    def programs(self):
        return list(dict.fromkeys([self.api, *self.workers]))

    def start(self):
        """Starts whatever is not running."""
        for program in self.programs:
            program.launch()
        for program in self.programs:
            program.start()

    def stop(self):
        """Running jobs are handed back."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda program: program.stop(signal.SIGINT), self.programs))

    def run(self, *arguments, exit_code=0, **settings):
        """Runs an operator's command, and returns what it printed."""
        return run_command(*arguments, exit_code=exit_code, **self.settings | settings)

    @cached_property
    def runtime(self):
        """A direct way to its database and files."""
        known = {
            name: value for name, value in self.settings.items() if name in Settings.model_fields and value is not None
        }
        return Runtime(Settings(**known))

    def new_client(self, project=None, read_only=False):
        """By default in a new, empty project."""
        with self.runtime.write() as session:
            return Client(self.url, create_key(session, project or secrets.token_hex(4), read_only=read_only))

    def stored_files(self, job_id=""):
        url = self.settings.get("storage_url") or str(self.settings["data_dir"] / "files")
        files, root = fsspec.url_to_fs(url, use_listings_cache=False, **self.settings.get("storage_options", {}))
        return sorted(name.removeprefix(f"{root}/") for name in files.find(f"{root}/{job_id}") if MARK_FILE not in name)

    def computations(self):
        """Each running computation's process, with its worker. It is a child of that worker's fork server."""
        found = []
        for worker in self.workers:
            with suppress(psutil.NoSuchProcess):
                for server in worker.process.children():
                    found += [(child, worker) for child in server.children() if is_alive(child)]
        return found

    def freeze_next_computation(self):
        (self.folder / "freeze").touch()

    def frozen_computation(self):
        """Waits for it, and returns it with its worker."""
        wait_until(lambda: not (self.folder / "freeze").exists())
        return wait_until(lambda: [found for found in self.computations() if is_stopped(found[0])])[0]

    def freeze_mid_job(self, body, path="/v1/audits"):
        """Submits a job and suspends its computation. Returns its location, that process and its worker."""
        wait_until(lambda: not self.computations())
        self.freeze_next_computation()
        return self.client.submit(path, body), *self.frozen_computation()

    def end_leases(self, *locations):
        """As the passing of time would."""
        held = update(Job).where(Job.id.in_(map(id_of, locations)), Job.lease_ends_at.is_not(None))
        with self.runtime.write() as session:
            session.execute(held.values(lease_ends_at=now()))

    def row(self, location):
        with self.runtime.read() as session:
            return session.get(Job, id_of(location))

    def metric(self, name):
        lines = self.client.get("/metrics").text.splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(f"decision_audit_{name} "))

    def log_lines(self):
        lines = [line for program in self.programs for line in program.log.read_text().splitlines()]
        return [json.loads(line) for line in lines if line.startswith("{")]


@contextmanager
def _running(deployment):
    try:
        deployment.start()
        yield deployment
    finally:
        deployment.client.close()
        deployment.stop()
        if "runtime" in vars(deployment):
            deployment.runtime.database.engine.dispose()


def embedded(folder, wrapper=(), **settings):
    """`decision-audit serve`. Use its `url`, `key` and `client`. `wrapper` goes before the command."""
    deployment = Deployment(folder, settings, wrapper)
    deployment.add_api("serve")
    deployment.workers = [deployment.api]
    return _running(deployment)


@contextmanager
def production(folder, workers=2, pooled=False, **settings):
    """Postgres, Redis, the API and Celery workers. Each worker has a working folder of its own."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(running_postgres()), stack.enter_context(Redis(Path(folder)))
        database = postgres.new_database()
        if pooled:
            database = stack.enter_context(running_pgbouncer(postgres)).url(database.rpartition("/")[2])
        shared = {"database_url": database, "redis_url": redis.url, "storage_url": f"{folder}/files"}
        deployment = Deployment(folder, shared | settings)
        deployment.postgres, deployment.redis = postgres, redis
        deployment.run("migrate")
        deployment.add_api("api")
        for _ in range(workers):
            deployment.add_worker()
        yield stack.enter_context(_running(deployment))
