"""The one kind of estimate behind every value, curve, comparison and average."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from decision_audit.arrays import Floats, Integers, Mask, dense_ranks
from decision_audit.schema.base import Interval

CHUNK_CLUSTERS = 8_192  # so that all the estimates' parts stay in the cache together


@dataclass(frozen=True)
class Estimate:
    """A mean, with each cluster's part in its error. Subtracting two estimates pairs them."""

    mean: float
    influence: Floats
    extra_variance: float = 0.0  # what the rows cannot show; see `Evaluator`

    def __sub__(self, other: "Estimate") -> "Estimate":
        mean, influence = self.mean - other.mean, self.influence - other.influence
        if mean**2 + influence @ influence <= 1e-18 * (self.mean**2 + self.influence @ self.influence):
            return Estimate(0.0, 0 * influence)  # the same decisions, so the extra errors are the same too
        return Estimate(mean, influence, self.extra_variance + other.extra_variance)

    def __mul__(self, factor: float) -> "Estimate":
        if factor == 1:
            return self
        return Estimate(self.mean * factor, self.influence * factor, self.extra_variance * factor**2)

    @cached_property
    def error(self) -> float:
        clusters = len(self.influence)
        return float(np.sqrt(self.influence @ self.influence * clusters / (clusters - 1) + self.extra_variance))

    @property
    def z(self) -> float:
        return self.mean / error if (error := self.error) else 0.0

    @property
    def freedom(self) -> float:
        """There are fewer degrees of freedom where a few clusters or events make up the variance."""
        squares = self.influence * (1 / (self.error or 1))
        squares *= squares
        return min(max(2 / max(float(squares @ squares), 1e-12), 1.0), len(squares) - 1.0)

    def interval(self) -> Interval:
        """Student's."""
        reach = float(stdtrit(self.freedom, 0.975)) * self.error if self.error else 0.0
        return Interval(estimate=self.mean, low=self.mean - reach, high=self.mean + reach)


def covariance(estimates: list[Estimate]) -> Floats:
    clusters = len(estimates[0].influence)
    products = np.zeros((len(estimates), len(estimates)))
    for start in range(0, clusters, CHUNK_CLUSTERS):
        part = np.array([estimate.influence[start : start + CHUNK_CLUSTERS] for estimate in estimates])
        products += part @ part.T
    return products * clusters / (clusters - 1) + np.diag([estimate.extra_variance for estimate in estimates])


def plausible_values(estimates: list[Estimate], seed: int, count: int = 10_000) -> Floats:
    """(count, estimates): joint draws of what the true values may be."""
    values, vectors = np.linalg.eigh(covariance(estimates))
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T  # the symmetric root is unique, so draws are stable
    noise = np.random.default_rng(seed).normal(size=(count, len(estimates)))
    return [estimate.mean for estimate in estimates] + noise @ root


class Averager:
    """Weighted means over a sample's rows, with errors by cluster."""

    def __init__(self, weight: Floats, cluster: Integers | None = None) -> None:
        self.share = weight / weight.sum()
        ranks = None if cluster is None else dense_ranks(cluster)
        self.cluster = ranks if ranks is not None and ranks.max() + 1 < len(ranks) else None

    def mean(self, values: Floats, within: Mask | Floats | None = None) -> Estimate:
        share = self.share if within is None else self.share * within / (self.share @ within)
        mean = float(share @ values)
        influence = values - mean
        influence *= share
        return Estimate(mean, influence if self.cluster is None else np.bincount(self.cluster, influence))
