"""Intake against a bare DuckDB conversion to Parquet: `python -m benchmarks.intake [--rows N]`."""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

from decision_audit.intake.snapshot import write_snapshot
from decision_audit.threads import thread_count

TARGET = 2.0

MEASURES = ", ".join(f"random() AS x{index}" for index in range(10))
LOG = f"range AS id, (random() < 0.5)::INT AS treated, (random() < 0.02)::INT AS visit, {MEASURES}"
CRM = """'C' || lpad(range::TEXT, 9, '0') AS customer, ['email', 'holdout'][1 + range % 2] AS arm,
    random() < 0.1 AS visit, round(random() * 900, 2) AS spend, nullif((random() * 80)::INT, 7) AS age,
    ['Köln', 'São Paulo', 'New York, NY'][1 + range % 3] AS city,
    DATE '2024-01-01' + (random() * 700)::INT AS joined,
    TIMESTAMP '2025-01-01' + to_seconds((random() * 3e7)::INT) AS seen"""
WIDE = ", ".join(f"round(random(), 4) AS x{index}" for index in range(500))

# Name: its columns, its share of the rows, and its file.
CASES = {
    "log, CSV": (LOG, 1, "log.csv"),
    "log, gzipped CSV": (LOG, 1 / 4, "log.csv.gz"),
    "log, Parquet": (LOG, 1, "log.parquet"),
    "text and dates, CSV": (CRM, 1, "crm.csv"),
    "500 columns, CSV": (WIDE, 1 / 40, "wide.csv"),
}


def with_duckdb(source: Path, target: Path) -> None:
    connection = duckdb.connect(config={"threads": thread_count()}).execute("SET enable_progress_bar = false")
    connection.execute(f"COPY (FROM '{source}') TO '{target}'")


def measure(convert: Callable[[Path, Path], object], source: Path, warm_up: Path) -> tuple[float, float]:
    """The better of two times in seconds, and the process's peak memory in MB."""
    target = source.with_name("snapshot.parquet")
    convert(warm_up, target)
    seconds = []
    for _ in range(2):
        target.unlink()
        start = time.perf_counter()
        convert(source, target)
        seconds.append(time.perf_counter() - start)
    # Unlike getrusage, this does not start from the parent's peak.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return min(seconds), int(peak) / 1024


def in_fresh_process(convert: Callable[[Path, Path], object], source: Path, warm_up: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, convert, source, warm_up).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=6_300_000)
    rows = parser.parse_args().rows
    print(f"{thread_count()} threads. The target is at most {TARGET} times DuckDB's time.\n")
    print("| File | Rows | MB | Intake, s | DuckDB, s | Ratio | Intake, peak MB | DuckDB, peak MB |")
    print("|---|---|---|---|---|---|---|---|")
    for name, (columns, share, file) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            source, warm_up, count = Path(folder) / file, Path(folder) / f"small-{file}", int(rows * share)
            for path, size in (source, count), (warm_up, 100):
                duckdb.execute(f"COPY (SELECT {columns} FROM range({size})) TO '{path}'")
            ours, our_peak = in_fresh_process(write_snapshot, source, warm_up)
            theirs, their_peak = in_fresh_process(with_duckdb, source, warm_up)
            print(
                f"| {name} | {count:,} | {source.stat().st_size / 1e6:,.0f} | {ours:.2f} | {theirs:.2f} "
                f"| {ours / theirs:.2f} | {our_peak:,.0f} | {their_peak:,.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
