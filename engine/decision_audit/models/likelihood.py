"""How well an effect explains the residuals, where the rows of a cluster share some of their noise.

If whole stores were randomized, the average effect is known only as well as the stores allow. How it varies between
the customers of a store is known far better. A random level for each cluster (generalized least squares) gives each
its due, where one design effect for all would drown the second.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from decision_audit.arrays import Floats, Integers, dense_ranks
from decision_audit.models.design import Design
from decision_audit.models.noise import dispersion
from decision_audit.models.task import Task

LEAST_DESIGN_EFFECT = 1.5  # below it little is gained, and a few repeated rows could pass for much shared noise
LEAST_OWN_NOISE = 0.05  # as a share of all; repeated rows have none


class Likelihood:
    """`error` is what the average effect leaves of the response, and `least` is a floor for the dispersion."""

    def __init__(self, task: Task, error: Floats, scales: Sequence[Floats], least: float) -> None:
        self.task, self.cluster = task, dense_ranks(task.unit)
        self.shared = _shared_noise(task, self.cluster, error)
        plain, whitened = task.weight * error, task.weight * self._whitened(error)
        least *= float(whitened @ whitened / (plain @ plain or 1))
        influence = task.contrast * whitened
        by_scale = (dispersion(influence * own, task.leverage * own**2, task.unit) for own in map(self._own, scales))
        self.dispersion = max(least, *by_scale)

    def score(self, effect: Floats | float) -> Floats:
        """The gradient of the log-likelihood in each row's effect."""
        error = self._whitened(self._whitened(self.task.response - self.task.contrast * effect))
        return self.task.weight * self.task.contrast * error / self.dispersion

    def of(self, effect: Floats) -> float:
        """The log-likelihood, against no effect."""
        return float(effect @ self.score(effect / 2))

    def gram(self, design: Design, columns: Floats, scale: Floats) -> Floats:
        own = None if self.shared is None else self._own
        return design.gram(columns, scale, self.task.leverage / self.dispersion, own)

    def _whitened(self, values: Floats) -> Floats:
        """Less as much of their cluster's mean as leaves the rows' noise independent. Rows are the last axis."""
        return values if self.shared is None else values - (self.shared @ values.T).T[..., self.cluster]

    def _own(self, effects: Floats) -> Floats:
        """The effects that would give the whitened response."""
        return effects if self.shared is None else self._whitened(self.task.contrast * effects) / self.task.contrast


def _shared_noise(task: Task, cluster: Integers, error: Floats) -> csr_array | None:
    """(clusters, rows): a weighted mean, times the share that whitening removes. None if little noise is shared."""
    if cluster.max() + 1 == len(cluster):
        return None
    weight, weighted = task.weight, task.weight * error
    size, squares = np.bincount(cluster, weight), float(weighted @ weighted)
    in_pairs = np.sum(np.bincount(cluster, weighted) ** 2) - squares
    if in_pairs <= (LEAST_DESIGN_EFFECT - 1) * squares:
        return None
    between = in_pairs / (size @ size - weight @ weight)
    within = max(squares - between * (weight @ weight), LEAST_OWN_NOISE * squares) / weight.sum()
    removed = 1 - 1 / np.sqrt(1 + size * between / within)
    return csr_array((weight * (removed / size)[cluster], (cluster, np.arange(len(cluster)))))
