"""What is learnt from the log: who gets treated, what happens, and OM."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers, Mask
from decision_audit.data.sample import MEMBER_FOLDS, Sample
from decision_audit.fitting.cross_fit import cross_fit
from decision_audit.fitting.held_out import HeldOut
from decision_audit.fitting.hidden_levels import hidden_columns, with_hidden_levels
from decision_audit.fitting.propensity import fit_propensity
from decision_audit.models.family import Family
from decision_audit.models.guide import Guide, guide_from
from decision_audit.models.learner import Fit, Learner
from decision_audit.models.model import Model, values_of
from decision_audit.models.nodes import Known
from decision_audit.models.thinning import thin
from decision_audit.threads import parallel_map

# Where an experiment judges OM, the folds' fits only inform. Two will do, on a part of a large log.
INFORMING_FOLDS, INFORMING_ROWS = 2, 150_000


@dataclass(frozen=True)
class LogFit:
    """Every array is out of fold. The fits are made when something first needs them."""

    sample: Sample
    learner: Learner
    propensity: Floats  # (rows, arms), clipped; 0 for an arm that the log lacks
    overlap: Mask

    def fit_all(self) -> Self:
        """The whole log's fit beside the folds', since one fit alone leaves a core idle."""
        parallel_map(partial(getattr, self), ("whole", "_folds"))
        return self

    @cached_property
    def whole(self) -> Fit:
        return self.learner.fit(self.sample, self.propensity, ("om",))

    @property
    def model(self) -> Model:
        return self.whole.models["om"]

    @property
    def _fold_count(self) -> int:
        return INFORMING_FOLDS if self.learner.log_only_informs else MEMBER_FOLDS

    @cached_property
    def _folds(self) -> tuple[list[Fit], list[Floats]]:
        most = INFORMING_ROWS if self.learner.log_only_informs else len(self.sample)
        importance = self.sample.weight * np.abs(self.sample.outcome - self.sample.outcome.mean())

        def fit(rows: Integers) -> Fit:
            kept, factor = thin(importance[rows], most)
            part = self.sample.take(rows[kept])
            return self.learner.fit(replace(part, weight=part.weight * factor), self.propensity[rows[kept]], ("om",))

        def predict(fitted: Fit, rows: Integers) -> list[Floats]:
            levels, expected = fitted.predict(self.sample.take(rows), self.propensity[rows], {})
            return [levels["om"], expected]

        return cross_fit(self.sample.folds(self._fold_count), self._fold_count, fit, predict)

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut(self._folds[1][0], self.sample.folds(self._fold_count))

    @cached_property
    def expected(self) -> Floats:
        """(rows, arms, outcomes): the outcome model for doubly robust scores."""
        sample, expected = self.sample, self._folds[1][1]
        if not hidden_columns(sample, self.learner.basis):
            return expected
        errors, shifts = sample.outcomes - expected[np.arange(len(sample)), sample.arm], []
        for error in errors.T:
            sd = error.std() or 1.0
            task = replace(sample, outcomes=error[:, None] / sd)
            shifts.append(sd * with_hidden_levels(task, np.zeros(len(sample)), Family("identity"), self.learner.basis))
        return expected + np.column_stack(shifts)[:, None]

    @cached_property
    def guides(self) -> list[Guide]:
        indices = (fit.baseline.index if fit.uses_features else None for fit in self.whole.parts)
        return [
            guide_from(index, fit.effects["om"], self.learner.basis, self.sample, self.propensity)
            for index, fit in zip(indices, self.whole.parts, strict=True)
        ]

    def known(self, x: Codes, log_fold: Integers) -> Known:
        """The values of the guides' nodes. Someone who is in the log gets those of the fit that left them out."""
        values = values_of(self.whole.inner_nodes, x)
        for fold in np.unique(log_fold[log_fold >= 0]):
            rows = np.flatnonzero(log_fold == fold)
            for target, own in zip(values, values_of(self._folds[0][fold].inner_nodes, x[rows]), strict=True):
                target[rows] = own
        return dict(zip(self.whole.inner_nodes, values, strict=True))


def fit_log(sample: Sample, learner: Learner) -> LogFit:
    return LogFit(sample, learner, *fit_propensity(sample, learner.basis))
