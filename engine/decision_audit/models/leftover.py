"""What a fitted effect leaves unexplained. Levels, jumps, interactions and segments are all sought in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_audit.arrays import Codes, Floats, take_rows
from decision_audit.models.thinning import thin


@dataclass(frozen=True)
class Leftover:
    x: Codes
    score: Floats  # each row's precision times its error; it sums to zero, since the average is fitted elsewhere
    precision: Floats
    kept: float = 1.0  # the share of the information that these rows hold

    @classmethod
    def of(cls, x: Codes, score: Floats, precision: Floats, scale: Floats) -> Self:
        """For terms that `scale` is to multiply."""
        return cls(x, scale * score, scale**2 * precision).less(0)

    def less(self, values: Floats | float) -> Self:
        score = self.score - self.precision * values
        score -= self.precision * (score.sum() / self.precision.sum())
        return type(self)(self.x, score, self.precision, self.kept)

    def thinned(self, most: int) -> Self:
        """Fewer rows, whose precisions allow for the noise that the draw adds."""
        if len(self.score) <= most:
            return self
        rows, factor = thin(np.abs(self.score), most)
        score = factor * self.score[rows]
        kept = float(self.score @ self.score / (score @ score or 1)) or 1.0
        return type(self)(take_rows(self.x, rows), kept * score, kept * factor * self.precision[rows], kept).less(0)
