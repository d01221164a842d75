"""Intake of a Parquet file, as its columns grow."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed.measure import row, timed
from decision_audit.intake.snapshot import write_snapshot

ROWS, COUNTS = 10_000, (500, 2_000)


def run(folder: Path) -> None:
    seconds = []
    for count in COUNTS:
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, count))).add_prefix("x")
        table.to_parquet(source := folder / f"{count}.parquet")
        seconds.append(timed(partial(write_snapshot, source, folder / "snapshot.parquet"), 5)[0])
    few, many = seconds
    measured = f"{many / few:.1f}× the time of 500 ({many:.2f} s, {few:.2f} s)"
    row("2,000 columns from Parquet", measured, "4×, to within a tenth", many <= 4.4 * few)
