"""A model or supplied score, as seen on rows that it was not fitted on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.data.sample import Sample
from decision_audit.evaluation.evaluator import Decision
from decision_audit.evaluation.ranking import Standing, fold_rows, stand_by_share
from decision_audit.evaluation.rule import Rule

PROBE_ROWS = 2_000


@dataclass(frozen=True)
class Contender:
    sample: Sample
    scores: Floats
    is_effect: bool = True  # rather than a mere ranking
    fold: Integers | None = None  # where each fold's scores come from another fit
    refits: Floats | None = None  # (fits, rows): every fit's scores for `sample.spread(PROBE_ROWS)`

    def decide(self, rule: Rule) -> Decision:
        sample = self.sample
        if self.fold is None:
            treat = rule.decide(self.scores, sample)
        else:
            treat = np.empty(len(sample))
            for rows in fold_rows(self.fold):
                treat[rows] = rule.decide(self.scores[rows], sample.take(rows))
        instability = 0.0
        if self.refits is not None:
            probe = sample.take(sample.spread(PROBE_ROWS))
            instability = _instability([rule.decide(scores, probe) for scores in self.refits])
        return Decision(treat, rule.is_at_limit(treat, sample), instability)

    def top(self, fraction: float) -> Decision:
        instability = _instability([standing.within(fraction) for standing in self._refit_standings])
        return Decision(self.standing.within(fraction), True, instability)

    def excess(self) -> Decision:
        """`top`, less the random choice of as many, averaged over all fractions: it values the excess area."""
        chances = [standing.middle for standing in self._refit_standings]
        return Decision(0.5 - self.standing.middle, True, _instability(chances) / 2)

    @cached_property
    def standing(self) -> Standing:
        return stand_by_share(self.scores, self.sample.weight, self.fold)

    @cached_property
    def _refit_standings(self) -> list[Standing]:
        weight = self.sample.weight[self.sample.spread(PROBE_ROWS)]
        return [] if self.refits is None else [stand_by_share(scores, weight) for scores in self.refits]


def _instability(decisions: list[Floats]) -> float:
    """The variance of a decision over training samples, from fits that each left out one of K folds.

    Two such fits differ by 1/(K − 1) of the variance of independent ones, and the share of people whom they
    put on opposite sides of a cut grows with its square root.
    """
    if len(decisions) < 2:
        return 0.0
    gaps = [np.abs(a - b).mean() for index, a in enumerate(decisions) for b in decisions[:index]]
    return min(0.25, float(np.mean(gaps) * np.sqrt(len(decisions) - 1) / 2))
