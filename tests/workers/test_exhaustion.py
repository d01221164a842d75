"""A job that runs out of time, memory or disk fails with that reason, and other jobs go on."""

import random
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import NoneType

import pandas as pd
import psutil
import pytest

from audit_service.settings import Settings
from audit_workers.limits import MemoryBudget
from audit_workers.task import Postponed
from tests.support.client import problem
from tests.support.deployments import embedded
from tests.support.fixtures import LOOPBACK, QUICK
from tests.support.processes import find_program, wait_until

CSV = b"a,b\n1,2\n"


def test_a_job_past_its_time_limit(tmp_path, receiver):
    with embedded(tmp_path, job_seconds=1, grants={"default": LOOPBACK}, **QUICK) as service:
        stalled = service.client.submit("/v1/datasets", {"reference": {"kind": "https", "url": receiver.url}})
        assert service.client.wait(stalled)["error"]["code"] == "time_limit"
        assert service.computations() == []
        assert service.client.wait(service.client.submit("/v1/datasets/upload", CSV))["started_at"]


def test_a_job_past_its_memory_limit(tmp_path):
    people = pd.DataFrame({"treated": [0, 1] * 5_000, "spend": range(10_000), "age": range(10_000)})
    columns = {"treatment": "treated", "outcome": "spend", "features": ["age"]}
    greedy = {"columns": columns, "learner": "econml", "forest": {"trees": 2_000, "leaf_size": 1}}
    with embedded(tmp_path, job_memory_bytes="250MiB", **QUICK) as service:
        client = service.client
        audit = client.submit("/v1/audits", greedy | {"experimental": {"dataset_id": client.upload(people)}})
        error = client.wait(audit)["error"]
        assert error["code"] == "memory_limit" and "250 MiB" in error["detail"]
        client.upload(CSV)


def test_a_full_disk(tmp_path):
    (data := tmp_path / "data").mkdir()
    mount = f'mount -t tmpfs -o size=8m tmpfs "{data}" && exec "$@"'
    on_small_disk = [find_program("unshare"), "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if subprocess.run([*on_small_disk, "true"], capture_output=True).returncode:
        pytest.skip("a private 8 MB file system cannot be mounted here")
    draw = random.Random(0)
    noise = b"".join(draw.randbytes(50).hex().encode() + b"z\n" for _ in range(10_000))
    with embedded(tmp_path, on_small_disk, max_attempts=2, **QUICK) as service:
        client, files = service.client, Path(f"/proc/{service.api.process.pid}/root{data}/files")
        assert problem(client.post("/v1/datasets/upload", content=b"id\n" + noise * 9)) == (507, "storage_full")
        assert client.read("/v1/datasets")["items"] == []

        fits_but_not_with_its_snapshot = pd.DataFrame({"x": [draw.random() for _ in range(600_000)]}).to_parquet()
        job = client.wait(client.submit("/v1/datasets/upload", fits_but_not_with_its_snapshot))
        assert job["error"]["code"] == "storage_full"
        wait_until(lambda: not list(files.glob("dataset_*")))
        client.upload(CSV)


def test_jobs_share_one_budget_and_the_newer_gives_way():
    """Each of three processes holds 200 MiB, where the worker has 500 to spare."""
    budget = MemoryBudget(Settings(memory_bytes=int((psutil.Process().memory_info().rss + 500 * 2**20) / 0.8)))
    holding = [sys.executable, "-S", "-c", "held = b'x' * 200 * 2**20; print(flush=True); input()"]
    with ExitStack() as stack:
        pids = []
        for _ in range(3):
            process = stack.enter_context(subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            process.stdout.readline()
            pids.append(process.pid)
        with budget.watching(pids[0]), budget.watching(pids[1]), budget.watching(pids[2]):
            assert [type(budget.check(pid)) for pid in pids] == [NoneType, NoneType, Postponed]
        with budget.watching(pids[1]), budget.watching(pids[2]):
            assert [budget.check(pid) for pid in pids[1:]] == [None, None]
