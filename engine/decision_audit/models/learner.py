"""The learner that a request names, ready to fit OM or EM."""

from dataclasses import dataclass, replace

from decision_audit.data.sample import MEMBER_FOLDS, Sample
from decision_audit.models.auto import cross_fit_auto, fit_auto
from decision_audit.models.basis import Basis
from decision_audit.models.boosting import boost
from decision_audit.models.econml_forest import fit_econml
from decision_audit.models.forest import default_leaf_size, fit_forest
from decision_audit.models.model import CrossFit, Model, average, predict_by_fold
from decision_audit.models.task import Task
from decision_audit.schema.request import AuditRequest

FORESTS = {"forest": fit_forest, "econml": fit_econml}


@dataclass(frozen=True)
class Learner:
    request: AuditRequest
    basis: Basis

    def task(self, sample: Sample, centred: Task) -> Task:
        if self.request.learner == "auto" or self.request.forest.centred:
            return centred
        response, contrast = (part - sample.mean(part) for part in (sample.outcome, sample.treated))
        return replace(centred, response=response, contrast=contrast)

    def fit(self, sample: Sample, task: Task, trees: CrossFit | None = None) -> Model:
        """`trees` spares `auto` its boosting where the caller has boosted the same task."""
        if self.request.learner == "auto":
            return fit_auto(task, self.basis, trees or boost(task, self.basis.features)).model
        return self._fit_forest(sample, self.task(sample, task), self.request.forest.trees, 1, self.request.seed)

    def cross_fit(self, sample: Sample, task: Task) -> CrossFit:
        if self.request.learner == "auto":
            return cross_fit_auto(task, self.basis)
        # Each third of the trees leaves out one fold, and makes up for it with a larger share of the rest.
        task, fold, trees = self.task(sample, task), task.folds(MEMBER_FOLDS), self.request.forest.trees
        members = [
            self._fit_forest(
                sample,
                task.take(fold != k),
                max(1, (trees + k) // MEMBER_FOLDS),
                MEMBER_FOLDS / (MEMBER_FOLDS - 1),
                self.request.seed ^ k,
            )
            for k in range(MEMBER_FOLDS)
        ]
        return CrossFit(average(members), members, predict_by_fold(members, task.x, fold))

    def _fit_forest(self, sample: Sample, task: Task, trees: int, share_factor: float, seed: int) -> Model:
        asked = self.request.forest
        settings = {
            "trees": trees,
            "leaf_size": asked.leaf_size or default_leaf_size(sample),
            "sample_share": asked.sample_share * share_factor,
        }
        return FORESTS[self.request.learner](task, self.basis.features, asked.model_copy(update=settings), seed)
