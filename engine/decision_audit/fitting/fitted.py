"""Everything fitted for one audit, entered in one contest."""

from dataclasses import dataclass, field

import numpy as np

from decision_audit.data.prepare import Prepared
from decision_audit.data.sample import Experiment
from decision_audit.evaluation.contender import Contender
from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.rule import Rule
from decision_audit.fitting.experiment import ExperimentFit
from decision_audit.fitting.experiment_outcome import scores_without_features
from decision_audit.fitting.log import LogFit, fit_log
from decision_audit.fitting.supplied import Calibration, calibrated_contender
from decision_audit.models.basis import Basis
from decision_audit.models.learner import Learner
from decision_audit.models.model import Model
from decision_audit.models.regression import Regression
from decision_audit.schema.request import AuditRequest
from decision_audit.stages import Stages

BASIS_ROWS = 100_000


@dataclass(frozen=True)
class Fitted:
    basis: Basis
    contest: Contest
    models: dict[str, Model]
    log: LogFit | None = None
    experiment: ExperimentFit | None = None
    belief: Regression | None = None
    calibrations: dict[str, Calibration] = field(default_factory=dict)


def make_learner(data: Prepared) -> Learner:
    samples = [sample for sample in (data.log, data.experiment) if sample]
    x = np.concatenate([sample.context[sample.spread(BASIS_ROWS)] for sample in samples])
    return Learner(data.request, Basis(data.features, x))


def fit_all(data: Prepared, sample: Experiment | None, stages: Stages) -> Fitted:
    """`sample` is the experiment, with its probabilities checked."""
    request, learner, rule = data.request, make_learner(data), Rule.of(data.request)
    log, models = None, {}
    if data.log and request.columns.features:
        with stages("fitting on the log", len(data.log)):
            log = fit_log(data.log, learner)
        models["om"] = log.om.whole

    if not sample:
        assert log
        with stages("evaluating", len(log.sample)):
            return Fitted(learner.basis, Contest(log.sample, log.scores, rule, {"om": log.contender}), models, log)

    experiment, belief, contenders = None, None, dict[str, Contender]()
    if request.columns.features:
        with stages("fitting on the experiment", len(sample)):
            experiment = ExperimentFit(sample, learner, log)
            whole, contenders = experiment.cross_validate()
        models, belief = models | whole.models, whole.belief

    with stages("evaluating", len(sample)):
        trusted = next(iter(contenders.values()), None)
        scores = experiment.scores(trusted.scores) if experiment and trusted else scores_without_features(sample)
        calibrations = {}
        for name, column in zip(request.columns.supplied, sample.supplied.T, strict=True):
            contenders[name] = Contender(sample, column, is_effect=name in request.columns.effect_scores)
            if _needs_calibration(name, request):
                contenders[name], calibrations[name] = calibrated_contender(sample, column, scores)
        contest = Contest(sample, scores, rule, contenders)
    return Fitted(learner.basis, contest, models, log, experiment, belief, calibrations)


def _needs_calibration(name: str, request: AuditRequest) -> bool:
    return Rule.of(request).must_pay and name not in request.columns.effect_scores
