"""Judging a user's score on a large experiment, beside EconML's `DRTester`."""

from pathlib import Path
from types import SimpleNamespace

import psutil
from econml.validate import DRTester
from sklearn.dummy import DummyClassifier, DummyRegressor

from benchmarks.speed import advertising
from benchmarks.speed.measure import peak_memory, row, timed
from tests.support.deployments import embedded

PEER_BYTES_A_ROW = 10_000  # it holds n × 1,000 floats, and a few arrays of n × 50


def peer(rows: int) -> float:
    """With the same outcome model as ours, each arm's mean, so that only the evaluation is timed."""
    table = advertising.experiment(rows)
    data = table[["f0"]].to_numpy(float), table.shown.to_numpy(int), table.visit.to_numpy(float)
    score = SimpleNamespace(effect=lambda X, T0, T1: X[:, 0])  # noqa: N803
    tester = DRTester(model_regression=DummyRegressor(), model_propensity=DummyClassifier(), cate=score)
    return timed(lambda: tester.fit_nuisance(*data, *data).evaluate_uplift(data[0], data[0]))[0]


def ours(folder: Path, rows: int) -> tuple[float, float]:
    with embedded(folder / f"scores-{rows}", threads=None) as service:
        body = {
            "experimental": {"dataset_id": service.client.upload(advertising.experiment(rows))},
            "columns": {"treatment": "shown", "outcome": "visit", "scores": ["f0"]},
            "policy": advertising.REQUEST["policy"],
        }
        with peak_memory(service.api.process) as peak:
            return timed(lambda: service.client.audit(body), 3)[0], peak[0]


def run(folder: Path) -> None:
    most = min(5_000_000, int(round(0.8 * psutil.virtual_memory().available / PEER_BYTES_A_ROW, -5)))
    with peak_memory(psutil.Process()) as their_memory:
        theirs = peer(most)
    (seconds, memory), (longer, more_memory) = ours(folder, most), ours(folder, 5_000_000)
    row(
        "A supplied score, with intervals",
        f"{theirs / seconds:.0f}× faster than `DRTester` at {most:,} rows ({seconds:.2f} s and {memory:.1f} GB, "
        f"{theirs:.0f} s and {their_memory[0]:.0f} GB); 5 million rows take {longer:.1f} s and {more_memory:.1f} GB",
        "10×; linear memory",
        theirs / seconds >= 10 and more_memory / memory <= 5_000_000 / most,
    )
