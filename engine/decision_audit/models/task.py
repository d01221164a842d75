"""What every learner is asked to fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Rows, Sample


@dataclass(frozen=True)
class Task(Rows):
    """Find f such that response ≈ contrast × f(x).

    For an effect, these are the outcome and the treatment less their expectations (the R-learner).
    For a plain regression the contrast is one.
    """

    response: Floats
    contrast: Floats
    level: Floats  # the expected outcome, with which the noise tends to grow

    @classmethod
    def for_effect(cls, sample: Sample, expected: Floats, propensity: Floats) -> Self:
        response, contrast = sample.outcome - expected, sample.treated - propensity
        return cls(sample.x, sample.weight, sample.unit, response, contrast, expected)

    @classmethod
    def for_regression(cls, sample: Sample, response: Floats) -> Self:
        ones = np.ones(len(sample))
        return cls(sample.context, sample.weight, sample.unit, response, ones, ones)

    @property
    def target(self) -> Floats:
        return self.response / self.contrast

    @property
    def leverage(self) -> Floats:
        """Regressing `target` with these weights gives Σ contrast·response / Σ contrast² in every leaf."""
        return self.weight * self.contrast**2

    @property
    def average(self) -> float:
        return float((self.weight * self.contrast) @ self.response / self.leverage.sum())
