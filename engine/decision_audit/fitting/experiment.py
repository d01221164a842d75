"""EM and `combined`: fitted once on the whole experiment to deploy, and once per fold to be judged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Floats, Mask
from decision_audit.data.sample import Experiment
from decision_audit.evaluation.contender import PROBE_ROWS, Contender
from decision_audit.evaluation.evaluator import doubly_robust_scores
from decision_audit.fitting.experiment_outcome import expected_outcome
from decision_audit.fitting.log import LogFit
from decision_audit.models.auto import fit_auto
from decision_audit.models.boosting import boost
from decision_audit.models.combined import fit_combined
from decision_audit.models.learner import Learner
from decision_audit.models.model import Model, blend
from decision_audit.models.regression import Regression
from decision_audit.models.task import Task
from decision_audit.threads import parallel_map

FOLDS = 5

Predictor = Callable[[Mask | slice], Floats]  # from rows of the experiment to their scores


@dataclass(frozen=True)
class Fits:
    models: dict[str, Model]  # `combined` first, if there is a log
    belief: Regression  # what is known of the effect, and how surely

    def first(self) -> Model:
        return next(iter(self.models.values()))


class ExperimentFit:
    def __init__(self, sample: Experiment, learner: Learner, log: LogFit | None) -> None:
        self.sample, self.learner, self.log = sample, learner, log
        self.fold = sample.folds(FOLDS)
        from_log = []
        if log:
            self.om_scores = log.om.predict(sample.x, sample.log_fold)
            from_log = [self.om_scores, log.outcome.predict(sample.context, sample.log_fold)]
        self.task = Task.for_effect(sample, expected_outcome(sample, learner.basis, from_log), sample.probability)

    def fit(self, rows: Mask) -> Fits:
        task, basis = self.task.take(rows), self.learner.basis
        trees = boost(task, basis.features)
        em = self.learner.fit(self.sample.take(rows), task, trees)
        if not self.log:
            return Fits({"em": em}, fit_auto(task, basis, trees))
        # The hints draw on the whole log, so a fit that will be judged on people of the log goes without.
        hints = self.log.hints if rows.all() or (self.sample.log_fold < 0).all() else []
        combined = fit_combined(task, basis, self.log.om.whole, self.om_scores[rows], hints, trees)
        return Fits({"combined": combined.model, "em": em}, combined)

    def contender(self, by_fold: list[Predictor]) -> Contender:
        """From one predictor for each fold, fitted without it."""
        scores, probe = np.empty(len(self.sample)), self.sample.spread(PROBE_ROWS)

        def judge(left_out: int) -> Floats:
            scores[self.fold == left_out] = by_fold[left_out](self.fold == left_out)
            return by_fold[left_out](probe)

        refits = np.array(parallel_map(judge, range(FOLDS)))
        return Contender(self.sample, scores, fold=self.fold, refits=refits)

    def predictor(self, model: Model) -> Predictor:
        return lambda rows: model.predict(self.sample.x[rows])

    def _combined_predictor(self, combined: Regression) -> Predictor:
        """OM's part comes from `om_scores`, which never saw the same person."""
        om_slope, trees_slope = combined.slopes
        rest = self.predictor(blend([(1, combined.own_part), (trees_slope, combined.signals[1].model)]))
        return lambda rows: om_slope * self.om_scores[rows] + rest(rows)

    def cross_validate(self) -> tuple[Fits, dict[str, Contender]]:
        *by_fold, whole = parallel_map(lambda left_out: self.fit(self.fold != left_out), range(FOLDS + 1))
        contenders = {}
        if self.log:
            contenders["combined"] = self.contender([self._combined_predictor(fits.belief) for fits in by_fold])
            contenders["om"] = Contender(self.sample, self.om_scores)
        contenders["em"] = self.contender([self.predictor(fits.models["em"]) for fits in by_fold])
        return whole, contenders

    def scores(self, effect: Floats) -> Floats:
        sample = self.sample
        return doubly_robust_scores(sample.treated, sample.outcome, sample.probability, self.task.level, effect)
