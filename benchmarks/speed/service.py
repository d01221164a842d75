"""A study shared by two workers, and the command's start."""

import subprocess
import sys
from pathlib import Path

from benchmarks.speed import advertising
from benchmarks.speed.measure import row, timed
from tests.support.deployments import COMMAND, production
from tests.support.processes import wait_until

NUMERIC = ("numpy", "pandas", "pyarrow", "scipy", "lightgbm", "duckdb")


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
