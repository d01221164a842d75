"""How much each row of a task should count."""

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.models.task import Task

BANDS = 10


def precisions(task: Task, error: Floats) -> Floats:
    """Per row, one over the variance of its target, given each target's error under a rough fit.

    Noise is measured in bands of the expected outcome, so that a few wild rows weaken their own band
    rather than bend the whole fit. Row weights and clusters enter as in a sandwich variance.
    """
    leverage = task.leverage
    edges = np.quantile(task.level[task.spread(20_000)], np.arange(1, BANDS) / BANDS)
    band = np.searchsorted(edges, task.level)
    mass = np.bincount(band, leverage)
    noise = np.bincount(band, (leverage * error) ** 2) / np.maximum(mass, 1e-300)
    typical = max(np.median(noise[mass > 0]), noise.mean() / 20, 1e-100)
    precision = leverage / ((noise + typical) / 2)[band]
    return precision / design_effect(precision * error, task.unit)


def design_effect(influence: Floats, unit: Integers) -> float:
    """How many times larger a variance is than if the rows of a cluster were independent."""
    return max(1.0, float(np.sum(np.bincount(unit, influence) ** 2) / max(float(influence @ influence), 1e-300)))
