"""A study shared by two workers, and the command's start."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks import shapes
from benchmarks.speed import advertising
from benchmarks.speed.measure import row, timed
from benchmarks.speed.release import RELEASE, ROOT
from tests.support.deployments import COMMAND, embedded, environment, production
from tests.support.processes import wait_until

NUMERIC = ("numpy", "pandas", "pyarrow", "scipy", "lightgbm", "duckdb")
PACKAGES = ("engine", "service", "workers", "cli", "migrations")
ROUNDS = 7


def study_seconds(folder: Path, workers: int) -> float:
    with production(folder / f"study-{workers}", workers=workers, threads=1) as service:
        client, table = service.client, advertising.experiment(400_000)
        for _ in range(2 * workers):  # so that every worker has finished starting
            dataset = client.upload(table)
        design = {"kind": "selection", "columns": advertising.REQUEST["columns"], "confounder": "f0", "splits": 8}
        body = {"dataset_id": dataset, "design": design}
        location = client.submit("/v1/studies", body)
        # The API shares the workers' two cores, so it is asked only twice a second.
        seconds, _ = timed(lambda: wait_until(lambda: client.read(location)["finished_at"], 900, every=0.5))
        client.succeed(location)
        return seconds


def study(folder: Path) -> None:
    one, two = study_seconds(folder, 1), study_seconds(folder, 2)
    row(
        "A study on two workers of one thread",
        f"{one / two:.2f}× one worker ({two:.0f} s, {one:.0f} s)",
        "1.8×",
        one / two >= 1.8,
    )


def start(_: Path) -> None:
    command = [sys.executable, "-X", "importtime", COMMAND, "--help"]
    seconds, done = timed(lambda: subprocess.run(command, capture_output=True, text=True, check=True), 3)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    loaded = ", ".join(sorted(imported.intersection(NUMERIC)))
    row("`decision-audit --help`", f"{seconds:.2f} s; loads {loaded or 'no numeric library'}", "none", not loaded)


def own_start(folder: Path) -> None:
    """What a local `audit` takes beyond the same uploads, audit and report on a running service of its release.

    So all else counts: Python's start, the imports, the migrations, the deletion of the uploads and the exit.
    """
    (earlier := folder / "release").mkdir()
    archive = subprocess.run(["git", "archive", RELEASE, *PACKAGES], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "x", "-C", earlier], input=archive.stdout, check=True)
    data = shapes.write(folder, *shapes.SHAPES["200-row experiment"])
    seconds = defaultdict(list)
    with _ways(ROOT, folder / "now", *data) as today, _ways(earlier, folder / "then", *data) as before:
        for _ in range(1 + ROUNDS):
            for root, ways in ((ROOT, today), (earlier, before)):
                for way, work in ways.items():
                    seconds[root, way].append(timed(work)[0])
    usual = {key: median(each[1:]) for key, each in seconds.items()}  # the first round warms the services up
    for way in ("in a new folder", "in a used folder"):
        now, then = (usual[root, way] - usual[root, "over HTTP"] for root in (ROOT, earlier))
        measured = f"{now / then:.2f} of release 0.1.0's time ({now:.2f} s, {then:.2f} s)"
        row(f"The command line's own start, {way}", measured, "0.5", now <= then / 2)


@contextmanager
def _ways(root: Path, folder: Path, request: dict, files: dict[str, Path]) -> Iterator[dict[str, Callable]]:
    """The ways to run one audit with the source under `root`."""
    for package in PACKAGES:
        compileall.compile_dir(root / package, quiet=1)  # as installing it would
    source = {"PYTHONPATH": os.pathsep.join(str(root / package) for package in PACKAGES)}
    with mock.patch.dict(os.environ, source):
        # Seldom, so that the idle services take no time from a command.
        starting = embedded(folder, threads=None, sweep_seconds=60)
    (folder / "request.json").write_text(json.dumps(request))
    command = [COMMAND, "audit", "--log", files["observational"], "--experiment", files["experimental"]]
    command += ["--request", "request.json"]

    def over_http() -> None:
        sources = {name: {"dataset_id": service.client.upload(path.read_bytes())} for name, path in files.items()}
        service.client.get(f"{service.client.audit(request | sources)}/report").raise_for_status()

    def in_a_used_folder() -> None:
        subprocess.run(command, cwd=folder, env=environment({}) | source, check=True, capture_output=True)

    def in_a_new_folder() -> None:
        shutil.rmtree(folder / "decision-audit-data", ignore_errors=True)
        in_a_used_folder()

    with starting as service:
        yield {"over HTTP": over_http, "in a new folder": in_a_new_folder, "in a used folder": in_a_used_folder}
