"""Finds one segment, whose three conditions are each uncertain.

Given the other two, every cut of every feature has a posterior chance of being the third (mean-field variational
Bayes). So a segment is a product of three look-ups, with edges as sharp as the data allow.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import xlogy

from decision_audit.arrays import Codes, Floats
from decision_audit.models import tuning
from decision_audit.models.basis import Basis
from decision_audit.models.leftover import Leftover
from decision_audit.models.nodes import Curves, Node, product, weighted_sum
from decision_audit.models.shrinkage import log_factor
from decision_audit.models.terms import Term, mix

CONDITIONS = 3
ANYONE = 0  # the condition that always holds


@dataclass(frozen=True)
class Segment:
    term: Term  # the chance of being inside, times what that adds to the effect
    evidence: float  # a lower bound on the log Bayes factor against no segment
    cost: float  # how far the fit to the rows overstates that


class SegmentSearch:
    def __init__(self, basis: Basis, x: Codes, features: list[int]) -> None:
        self.tables = {j: basis.conditions(j) for j in features}  # (conditions, codes)
        self.codes = {j: x[:, j].astype(np.intp) for j in features}
        counts = np.array([len(table) for table in self.tables.values()])
        self.owner = np.repeat([-1, *features], [1, *counts])
        self.prior = np.r_[tuning.NO_CONDITION, np.repeat((1 - tuning.NO_CONDITION) / len(counts) / counts, counts)]

    def find(self, left: Leftover, variance: float) -> Segment:
        """`variance` is the prior's, of what a segment adds."""
        self.score, self.precision, self.variance = left.score, left.precision, variance
        self.total = float(left.precision.sum())
        alone = self._log_posterior(np.ones(len(left.score)))
        order = np.argsort(-alone[1:], kind="stable") + 1
        best_features = list(dict.fromkeys(self.owner[order].tolist()))[: tuning.SEGMENT_STARTS]
        # A condition and its opposite fit alike, but lead to different segments.
        firsts = [int(first) for j in best_features for first in order[self.owner[order] == j][:2]]
        _, inside = max(map(self._climb, firsts), key=lambda found: found[0])

        chances = [self.prior] * CONDITIONS
        for place in [*range(1, CONDITIONS), *range(CONDITIONS)]:
            log_posterior = self._log_posterior(_product(inside, but=place))
            chance = np.exp(log_posterior - log_posterior.max())
            # What is left out would hardly move a prediction, and would make the model many times larger.
            by_owner = np.bincount(self.owner + 1, chance)[self.owner + 1]
            chance *= by_owner >= 0.03 * by_owner.max()
            chances[place] = chance / chance.sum()
            inside[place] = self._holds(chances[place])

        member = _product(inside)
        moved, size = self.score @ member, self.precision @ member
        information = size - size**2 / self.total
        gain = float(moved / (information + 1 / variance))
        surprise = sum(xlogy(chance, chance / self.prior).sum() for chance in chances)
        evidence = float(self._log_factor(moved, size) - surprise + np.log(CONDITIONS))  # for the conditions' order
        fit = gain * moved - gain**2 * (self.precision @ member**2 - size**2 / self.total) / 2
        node = product(map(self._node, chances))
        return Segment(mix([Term(node, member)], [gain]), evidence, float(fit - evidence))

    def _climb(self, first: int) -> tuple[float, list[Floats]]:
        """From one condition, replaces each in turn by the best, given the others."""
        chosen = [first] + [ANYONE] * (CONDITIONS - 1)
        inside, height = [self._holds(np.arange(len(self.prior)) == each) for each in chosen], 0.0
        for step in range(1, CONDITIONS + 1):
            place = step % CONDITIONS
            log_posterior = self._log_posterior(_product(inside, but=place))
            chosen[place] = int(log_posterior.argmax())
            inside[place] = self._holds(np.arange(len(self.prior)) == chosen[place])
            height = log_posterior.max() + np.log(self.prior[np.delete(chosen, place)]).sum()
            if step == 1 and chosen[place] == ANYONE:
                break
        return round(height, 3), inside

    def _log_posterior(self, among: Floats) -> Floats:
        """Of each condition, up to a constant, where `among` is each row's chance of meeting the others."""
        rows = np.flatnonzero(among > 1e-4) if np.mean(among > 1e-4) < 0.7 else slice(None)
        score, precision = self.score[rows] * among[rows], self.precision[rows] * among[rows]
        sums = [np.array([[score.sum()], [precision.sum()]])]
        for j, table in self.tables.items():
            codes = self.codes[j][rows]
            sums.append(np.array([np.bincount(codes, each, table.shape[1]) for each in (score, precision)]) @ table.T)
        # Rounded, so that equals tie whatever the outcome's unit.
        return (self._log_factor(*np.hstack(sums)) + np.log(self.prior)).round(5)

    def _log_factor(self, moved: Floats, size: Floats) -> Floats:
        return log_factor(moved, np.maximum(size - size**2 / self.total, 0), self.variance)

    def _curves(self, chance: Floats) -> dict[int, Floats]:
        owners = np.unique(self.owner[chance > 0]).tolist()
        return {j: chance[self.owner == j] @ self.tables[j] for j in owners if j >= 0}

    def _holds(self, chance: Floats) -> Floats:
        looked_up = (curve.take(self.codes[j]) for j, curve in self._curves(chance).items())
        return sum(looked_up, np.full(len(self.score), float(chance[ANYONE])))

    def _node(self, chance: Floats) -> Node:
        tables = {j: curve[:, None] for j, curve in self._curves(chance).items()}
        return weighted_sum([(Curves(tables), 1)] if tables else [], chance[ANYONE])


def _product(factors: list[Floats], but: int | None = None) -> Floats:
    return reduce(np.multiply, (factor for place, factor in enumerate(factors) if place != but))
