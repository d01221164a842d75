"""One data set of the paper's section 4: OM under each bias and EM at each size, judged by the true effects."""

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Experiment
from decision_audit.fitting.experiment import ExperimentFit
from decision_audit.fitting.log import fit_log
from decision_audit.models.basis import Basis
from decision_audit.models.learner import Learner
from decision_audit.models.model import Model
from decision_audit.models.task import Task
from decision_audit.schema.request import AuditRequest, Columns
from decision_audit.schema.study import StudyRequest, Trial
from decision_audit.studies.data_sets import DataSet, DataSets
from decision_audit.threads import parallel_map

FEWEST_ASSIGNED = 3


def run_trial(request: StudyRequest, study: DataSets, data: DataSet) -> Trial:
    rng = np.random.default_rng([request.seed, data.number])
    training, judging = np.split(rng.permutation(len(data.x)), [study.training_rows])
    named = study.design.columns
    columns = Columns(treatment=named.treatment, outcome=named.treated_outcome, features=named.features)
    settings = AuditRequest(columns=columns, learner=request.learner, forest=request.forest, seed=request.seed)
    learner = Learner(settings, Basis(data.features, data.x[training]))
    share, average, threshold = data.treated.mean(), data.effect.mean(), study.design.threshold

    def observe(treated: Floats, bias: float) -> Experiment:
        rows = training[: len(treated)]
        outcome = np.where(treated, data.treated_outcome[rows] + bias * average, data.untreated_outcome[rows])
        ones, zeros = np.ones(len(rows)), np.zeros(len(rows), int)
        return Experiment(
            x=data.x[rows],
            context=data.x[rows],
            weight=ones,
            unit=np.argsort(np.argsort(treated, kind="stable")),
            treated=treated,
            outcome=outcome,
            value=ones,
            cost=ones * threshold,
            probability=ones * treated.mean(),
            period=zeros,
            supplied=np.empty((len(rows), 0)),
            log_fold=zeros - 1,
        )

    def value(model: Model) -> float:
        return float(np.mean((model.predict(data.x[judging]) > threshold) * (data.effect[judging] - threshold)))

    def om_value(bias: float) -> float:
        return value(_fit(observe(data.treated[training], bias), learner, randomized=False))

    def em_value(size: int) -> float:
        assigned = np.clip(round(share * size), FEWEST_ASSIGNED, size - FEWEST_ASSIGNED)
        treated = np.random.default_rng([request.seed, data.number, size]).permutation(size) < assigned
        return value(_fit(observe(treated.astype(float), 0), learner, randomized=True))

    return Trial(
        data_set=data.name,
        random_value=share * (average - threshold),
        om_values=parallel_map(om_value, study.design.biases),
        em_values=parallel_map(em_value, study.experiment_sizes),
    )


def _fit(sample: Experiment, learner: Learner, *, randomized: bool) -> Model:
    """As an audit fits, except that the paper's uncentred forests need no model of treatment or outcome."""
    if learner.request.learner != "auto" and not learner.request.forest.centred:
        return learner.fit(sample, Task.for_effect(sample, np.zeros(len(sample)), sample.probability))
    if randomized:
        return learner.fit(sample, ExperimentFit(sample, learner, None).task)
    return fit_log(sample, learner).om.whole
