"""A log shaped like the paper's case: ten features, 85% treated, a rare visit, and a hidden interest."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import expit

FEATURES = [f"f{index}" for index in range(10)]
REQUEST = {
    "columns": {"id": "id", "treatment": "shown", "outcome": "visit", "features": FEATURES},
    "policy": {"kind": "top_fraction", "fraction": 0.3},
    "population_size": 7_000_000,
}
PART_ROWS = 1_000_000


def visit_chance(x: np.ndarray, interest: np.ndarray | float, shown: np.ndarray | float) -> np.ndarray:
    base = -3.9 + 0.7 * x[:, 0] + 0.5 * (x[:, 1] > 0.5) + 0.3 * np.sin(2 * x[:, 2])
    lift = 0.3 + 0.25 * np.tanh(x[:, 3]) - 0.3 * (x[:, 4] > 0) * (x[:, 5] > 0) + 0.1 * x[:, 6]
    return expit(base + 0.4 * interest + shown * lift)


def people(rows: int, seed: int, *, randomized: bool = False, first_id: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng([seed, first_id])
    x, interest = rng.standard_normal((rows, 10), np.float32), rng.integers(2, size=rows)
    shown = rng.random(rows) < (0.85 if randomized else expit(1.5 + 0.4 * x[:, 0] + 0.7 * interest))
    visit = rng.random(rows) < visit_chance(x, interest, shown)
    table = pd.DataFrame(x, columns=FEATURES)
    return table.assign(id=first_id + np.arange(rows), shown=shown.astype("int8"), visit=visit.astype("int8"))


def experiment(rows: int, seed: int = 0) -> pd.DataFrame:
    return people(rows, seed, randomized=True, first_id=10**9)


def write_log(path: Path, rows: int, seed: int = 0) -> Path:
    with pq.ParquetWriter(path, pa.table(people(1, seed)).schema) as writer:
        for start in range(0, rows, PART_ROWS):
            writer.write_table(pa.table(people(min(PART_ROWS, rows - start), seed, first_id=start)))
    return path


def share_of_best(table: pd.DataFrame, scores: np.ndarray) -> float:
    """The true value of treating the top 30% by these scores, over that of the best 30%."""
    x, count = table[FEATURES].to_numpy(), int(0.3 * len(table))
    effect = sum(visit_chance(x, interest, 1) - visit_chance(x, interest, 0) for interest in (0, 1))
    return float(effect[np.argsort(-scores)[:count]].sum() / np.sort(effect)[-count:].sum())
