"""The one evaluator behind every value, curve, comparison and average."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.sample import dense_ranks
from decision_audit.schema.base import Interval


@dataclass(frozen=True)
class Estimate:
    """A mean, with each cluster's part in its error. Subtracting two estimates pairs them."""

    value: float
    influence: Floats
    refit_variance: float = 0.0  # see `Evaluator.value`

    def __sub__(self, other: "Estimate") -> "Estimate":
        refit_variance = self.refit_variance + other.refit_variance
        return Estimate(self.value - other.value, self.influence - other.influence, refit_variance)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.influence * factor, self.refit_variance * factor**2)

    @property
    def error(self) -> float:
        return float(np.sqrt(covariance([self])[0, 0]))

    @property
    def z(self) -> float:
        return self.value / error if (error := self.error) else 0.0

    def interval(self) -> Interval:
        """Student's, with fewer degrees of freedom where a few clusters or events make up the variance."""
        reach = 0.0
        if error := self.error:
            squares = np.square(self.influence / error)
            freedom = np.clip(2 / max(float(squares @ squares), 1e-12), 1, len(squares) - 1)
            reach = float(stdtrit(freedom, 0.975)) * error
        return Interval(estimate=self.value, low=self.value - reach, high=self.value + reach)


def covariance(estimates: list[Estimate]) -> Floats:
    clusters = len(estimates[0].influence)
    products = np.array([[a.influence @ b.influence for b in estimates] for a in estimates])
    return products * clusters / (clusters - 1) + np.diag([estimate.refit_variance for estimate in estimates])


def plausible_values(estimates: list[Estimate], seed: int, count: int = 10_000) -> Floats:
    """(count, estimates): joint draws of what the true values may be."""
    values, vectors = np.linalg.eigh(covariance(estimates))
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T  # the symmetric root is unique, so draws are stable
    noise = np.random.default_rng(seed).normal(size=(count, len(estimates)))
    return [estimate.value for estimate in estimates] + noise @ root


@dataclass(frozen=True)
class Decision:
    treat: Floats  # per row, the chance of being treated
    rationed: bool = False  # a budget fixed the share treated
    instability: float = 0.0  # the share of decisions that another training sample would change


class Evaluator:
    """`gain` is an unbiased, noisy reading of what treating each row is worth."""

    def __init__(self, gain: Floats, weight: Floats, cluster: Integers | None = None) -> None:
        self.gain, self.share = gain, weight / weight.sum()
        ranks = None if cluster is None else dense_ranks(cluster)
        self.cluster = ranks if ranks is not None and ranks.max() + 1 < len(ranks) else None
        self.everyone = self.mean(gain)

    def mean(self, values: Floats, within: Mask | None = None) -> Estimate:
        share = self.share if within is None else self.share * within / (self.share @ within)
        mean = float(share @ values)
        influence = values - mean
        influence *= share
        return Estimate(mean, influence if self.cluster is None else np.bincount(self.cluster, influence))

    def difference_in_means(self, treated: Mask) -> Estimate:
        return self.mean(self.gain, treated) - self.mean(self.gain, ~treated)

    def value(self, decision: Decision) -> Estimate:
        """The mean of decision × gain.

        In cross-validation a row's noise counts twice: in its own fold's value, and in the models that the
        other folds are judged on. The second part is the refit variance; it grows with instability.
        """
        gains = decision.treat * self.gain
        if decision.rationed:  # one more person treated means one fewer elsewhere, so that noise cancels
            gains -= self.everyone.value * (decision.treat - self.share @ decision.treat)
        estimate = self.mean(gains)
        refit_variance = decision.instability * self.everyone.error**2 if decision.instability else 0.0
        return Estimate(estimate.value, estimate.influence, refit_variance)


def doubly_robust_scores(treated: Floats, outcome: Floats, chance: Floats, expected: Floats, effect: Floats) -> Floats:
    """Unbiased for each row's effect whenever `chance` is right, however wrong the two models are."""
    contrast = treated - chance
    return effect + contrast * (outcome - expected - contrast * effect) / (chance * (1 - chance))
