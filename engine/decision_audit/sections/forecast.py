"""What a further experiment would teach, simulated from what is known of the effect today."""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Sample
from decision_audit.evaluation.rule import Rule
from decision_audit.models.noise import design_effect
from decision_audit.models.regression import Regression

PEOPLE, WORLDS = 1_000, 100


@dataclass(frozen=True)
class Payoff:
    expected: float
    chance_positive: float


class Forecast:
    """Draws worlds that fit the evidence, runs the experiment in each, and decides again on its result."""

    def __init__(self, belief: Regression, sample: Sample, rule: Rule, seed: int, *, tested: bool) -> None:
        rows = sample.spread(PEOPLE)
        self.people, self.rule = sample.take(rows), rule
        self.share = self.people.weight / self.people.weight.sum()
        design = belief.design(rows)
        mean, root = (belief.coefficients, belief.posterior[1]) if tested else _before_any_experiment(belief, design)
        self.effect, self.doubt = design @ mean, design @ root  # effect + doubt @ normals is a possible truth
        self.noise = belief.noise * design_effect(belief.precision * belief.error, belief.task.unit) or 1e-100
        self.treat = rule.decide(self.effect, self.people)

        # Opposite pairs of draws cancel most of the simulation's own noise.
        half = np.random.default_rng(seed).normal(size=(2, root.shape[1], WORLDS // 2))
        self.truths, self.errors = np.concatenate([half, -half], axis=2)
        self.true_gains = self._gains(self.effect[:, None] + self.doubt @ self.truths)

    def _gains(self, effects: Floats) -> Floats:
        return self.people.value[:, None] * effects - self.people.cost[:, None]

    def payoffs(self, chance: Floats, sizes: list[int], population: int) -> list[Payoff]:
        """Of experiments of each size in which people are treated with these chances."""
        information = self.doubt.T * (self.share * chance * (1 - chance) / self.noise) @ self.doubt
        rates, axes = np.linalg.eigh(information)
        truths, errors, doubt = axes.T @ self.truths, axes.T @ self.errors, self.doubt @ axes
        costs = (self.share * (self.treat - chance)) @ self.true_gains

        def payoff(size: int) -> Payoff:
            learnt = (1 - 1 / (1 + size * rates.clip(0)))[:, None]
            effects = self.effect[:, None] + doubt @ (learnt * truths + np.sqrt(learnt * (1 - learnt)) * errors)
            changes = np.column_stack([self.rule.decide(effect, self.people) - self.treat for effect in effects.T])
            # The new estimate is the truth's mean given the result, so it gives the expectation with less noise.
            expected, realised = (self.share @ (changes * gains) for gains in (self._gains(effects), self.true_gains))
            later = population - size
            pays = later * realised > size * costs
            return Payoff(float(np.mean(later * expected - size * costs)), float(pays.mean()))

        return [payoff(size) for size in sizes]


def _before_any_experiment(belief: Regression, design: Floats) -> tuple[Floats, Floats]:
    """The prior, with the log's average effect in doubt by as much as its own size."""
    prior, mean = belief.prior, belief.prior_mean
    variance = prior.variance.copy()
    variance[0] = np.mean((design @ mean) ** 2) + 1 / belief.precision.sum()
    return mean, prior.directions * np.sqrt(variance[prior.group])
