"""What is learnt from the log: who gets treated, what happens, and OM."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import MEMBER_FOLDS, Sample
from decision_audit.evaluation.contender import Contender
from decision_audit.evaluation.evaluator import Evaluator, doubly_robust_scores
from decision_audit.models.basis import Basis
from decision_audit.models.boosting import boost
from decision_audit.models.combined import hints_from_log
from decision_audit.models.learner import Learner
from decision_audit.models.model import CrossFit
from decision_audit.models.regression import Hint
from decision_audit.models.task import Task
from decision_audit.threads import parallel_map

NUISANCE_PACE = 0.25
# An arm's chance counts as at least this fraction of its overall share; below that, overlap is lacking.
LEAST_RELATIVE_CHANCE = 1 / 25
HINT_ROWS = 10_000


@dataclass(frozen=True)
class LogFit:
    """Every array is out of fold."""

    sample: Sample
    basis: Basis
    propensity: Floats
    outcome: CrossFit
    om: CrossFit

    @property
    def effect(self) -> Floats:
        return self.om.held_out

    @property
    def task(self) -> Task:
        return Task.for_effect(self.sample, self.outcome.held_out, self.propensity)

    @cached_property
    def baseline(self) -> Floats:
        """The expected outcome without treatment."""
        return self.outcome.held_out - self.propensity * self.effect

    @cached_property
    def scores(self) -> Floats:
        """Unbiased for the effect only if nothing hidden confounds the log."""
        sample = self.sample
        return doubly_robust_scores(sample.treated, sample.outcome, self.propensity, self.outcome.held_out, self.effect)

    @cached_property
    def contender(self) -> Contender:
        return Contender(self.sample, self.effect, fold=self.sample.folds(MEMBER_FOLDS))

    @cached_property
    def ranking_z(self) -> float:
        """How clearly the log's own held-out rows bear out OM's ranking."""
        sample, task, fold = self.sample, self.task, self.sample.folds(MEMBER_FOLDS)
        centred = self.effect - (np.bincount(fold, self.effect) / np.bincount(fold))[fold]
        agreement = centred * task.contrast * (task.response - task.average * task.contrast)
        return Evaluator(agreement, sample.weight, sample.unit).everyone.z

    @cached_property
    def hints(self) -> list[Hint]:
        rows = self.sample.spread(HINT_ROWS)
        return hints_from_log(
            self.basis, self.sample.x[rows], self.effect[rows], self.baseline[rows], self.propensity[rows]
        )


def fit_log(sample: Sample, learner: Learner) -> LogFit:
    responses = sample.treated, sample.outcome
    treatment, outcome = parallel_map(lambda response: _expectation(sample, response, learner.basis), responses)
    propensity = treatment.held_out.clip(*propensity_limits(sample))
    om = learner.cross_fit(sample, Task.for_effect(sample, outcome.held_out, propensity))
    return LogFit(sample, learner.basis, propensity, outcome, om)


def _expectation(sample: Sample, response: Floats, basis: Basis) -> CrossFit:
    """Each period's own level comes off first, since trees cannot tell hundreds of periods apart."""
    level = np.zeros(len(sample))
    if sample.period.any():
        count, fold = sample.period.max() + 1, sample.folds(MEMBER_FOLDS)
        excess = sample.weight * (response - sample.mean(response))
        for rows in (fold == left_out for left_out in range(MEMBER_FOLDS)):
            total, size = (np.bincount(sample.period, part * ~rows, count) for part in (excess, sample.weight))
            level[rows] = (total / (size + 1))[sample.period[rows]]
    fit = boost(Task.for_regression(sample, response - level), basis.features, pace=NUISANCE_PACE)
    return replace(fit, held_out=fit.held_out + level)


def propensity_limits(sample: Sample) -> tuple[float, float]:
    share = sample.mean(sample.treated)
    return share * LEAST_RELATIVE_CHANCE, 1 - (1 - share) * LEAST_RELATIVE_CHANCE
