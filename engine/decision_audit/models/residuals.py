"""The outcome and the treatment less their expectations. Effects are the slope of one on the other: the R-learner."""

from collections.abc import Sequence

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Sample
from decision_audit.models import tuning
from decision_audit.models.baseline import Baseline
from decision_audit.models.basis import Basis
from decision_audit.models.design import Design, Hint, promising
from decision_audit.models.leftover import Leftover
from decision_audit.models.likelihood import Likelihood
from decision_audit.models.nodes import ONE
from decision_audit.models.noise import LEAST_NOISE, dispersion
from decision_audit.models.task import Task
from decision_audit.models.terms import Term, mix


class Residuals:
    """All that EM and `combined` share on one set of rows. The treatment is being in any arm but the control."""

    def __init__(
        self,
        sample: Sample,
        probability: Floats,
        baseline: Baseline,
        index: Floats,
        basis: Basis,
        hints: Sequence[Hint],
    ) -> None:
        self.sample, self.probability, self.basis, family = sample, probability, basis, baseline.family
        expected = baseline.mean(index + baseline.adjustment(sample), probability)
        variance = family.variance(expected)
        weight = sample.weight / (variance / sample.mean(variance) + tuning.NOISE_FLOOR)
        self.task = Task(
            sample.x, weight, sample.unit, sample.outcome - expected, probability[:, 0] - (sample.arm == 0)
        )
        self.average = self.task.average

        # What an effect is in proportion to: one where effects add, and the link's slope where they multiply.
        self.scales = [Term(ONE, np.ones(len(sample)))]
        if family.link != "identity":
            slope = Term(family.slope_node(family.mean_node(baseline.index)), family.slope(family.mean(index)))
            self.scales.append(mix([slope], [1 / np.average(slope.values, weights=self.task.leverage)]))
        centre = sample.mean(index)
        sd = max(np.sqrt(sample.mean((index - centre) ** 2)), tuning.LEAST_BASELINE_SD)
        self.standing = mix([Term(baseline.index, index)], [1 / sd], -centre / sd)

        error = self.task.response - self.task.contrast * self.average * (1 + self.scales[-1].values) / 2
        score = weight * self.task.contrast * error
        self.noise = max(sample.mean(error**2), LEAST_NOISE)
        # A small arm may have had few events by luck, so the noise is at least what all arms show together.
        pooled = (probability[:, 0] * (1 - probability[:, 0])) @ (weight * error) ** 2 / self.task.leverage.sum()
        self.dispersion = max(self.dispersion_of(score, self.task.leverage), float(pooled))
        self.likelihood = Likelihood(self.task, error, [each.values for each in self.scales], float(pooled))
        self.precision = self.task.leverage / self.dispersion
        self._score = weight * self.task.contrast * self.task.response / self.dispersion
        self.ranked = promising(basis, sample.x, score, hints)
        self.design = Design(basis, sample.x, self.ranked, self.precision)
        self.segments: dict[Term, tuple[Term, float] | None] = {}  # by scale, once sought
        # How much effects are expected to vary: with their average, and with the outcome's noise.
        self.variance = tuning.BY_AVERAGE * self.average**2 + tuning.BY_NOISE[family.link] * self.noise

    def dispersion_of(self, score: Floats, information: Floats) -> float:
        """Under the noisier scale: an effect that multiplies leans on big spenders, who are the noisiest."""
        scales = (each.values for each in self.scales)
        return max(dispersion(score * scale, information * scale**2, self.sample.unit) for scale in scales)

    def score(self, effect: Floats | float) -> Floats:
        """Each row's precision times its error under these effects."""
        return self._score - self.precision * effect

    def leftover(self, effect: Floats | float, scale: Floats) -> Leftover:
        return Leftover.of(self.sample.x, self.score(effect), self.precision, scale)
