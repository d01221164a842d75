"""Reports an audit's progress, and records each stage's seconds and rows."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, float], None]

# The fraction of a typical audit that is done when each stage starts.
STARTS = {
    "reading": 0.0,
    "checking": 0.08,
    "fitting on the log": 0.1,
    "fitting on the experiment": 0.5,
    "evaluating": 0.68,
    "learning curve": 0.72,
    "planning": 0.82,
    "testing the log": 0.87,
    "explaining": 0.94,
}


class Stages:
    def __init__(self, progress: Progress | None = None) -> None:
        self.progress = progress
        self.seconds: dict[str, float] = {}
        self.rows: dict[str, int] = {}

    @contextmanager
    def __call__(self, stage: str, rows: int) -> Iterator[None]:
        if self.progress:
            self.progress(stage, STARTS[stage])
        start = time.perf_counter()
        yield
        self.seconds[stage], self.rows[stage] = round(time.perf_counter() - start, 3), rows
