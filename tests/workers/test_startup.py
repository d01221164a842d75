"""A worker loads no more than it needs, and does not start if it could only fail its jobs."""

import subprocess
import sys

from audit_workers.forkserver import PRELOADED
from tests.support.deployments import COMMAND, environment, run_command
from tests.support.processes import free_port
from tests.support.servers import Redis


def refusal(*arguments, variables=None, **settings):
    done = subprocess.run(
        [COMMAND, *arguments], env=environment(settings) | (variables or {}), capture_output=True, text=True
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def test_the_fork_server_loads_the_engine_and_neither_the_api_nor_the_database():
    script = f"import sys, {', '.join(PRELOADED)}; print(*sys.modules, flush=True)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {"lightgbm", "decision_audit.pipeline"} <= loaded and not loaded & {"fastapi", "sqlalchemy", "sklearn"}


def test_without_openmp(tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    message = refusal("serve", "--port", str(free_port()), variables={"PYTHONPATH": str(tmp_path)}, data_dir=tmp_path)
    assert "OpenMP" in message and "libgomp1" in message


def test_with_a_storage_of_its_own(tmp_path, postgres):
    with Redis(tmp_path) as redis:
        shared = {"database_url": postgres.new_database(), "redis_url": redis.url}
        run_command("migrate", data_dir=tmp_path / "api", **shared)
        assert "same DECISION_AUDIT_STORAGE_URL" in refusal("worker", data_dir=tmp_path / "worker", **shared)
