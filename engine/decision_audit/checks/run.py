"""Which checks apply to which source. With an experiment to judge it, a poor log voids nothing."""

from dataclasses import replace

import pyarrow as pa

from decision_audit.checks.evidence import check_direction, check_events, check_influence, check_overlap
from decision_audit.checks.leaks import check_outcome_leaks, check_treatment_leaks_in_log
from decision_audit.checks.populations import check_same_people
from decision_audit.checks.randomization import check_assignment, check_sample_ratio
from decision_audit.data.features import Feature, code_shares, learn_feature, side_by_side
from decision_audit.data.prepare import Prepared
from decision_audit.data.sample import Experiment
from decision_audit.fitting.fitted import Fitted
from decision_audit.schema.findings import Finding

ROWS = 200_000


def check_data(data: Prepared) -> tuple[Experiment | None, list[Finding]]:
    """The findings, and the experiment with its probabilities put right."""
    log, experiment, outcome = data.log, data.experiment, data.request.columns.outcome
    findings: list[Finding] = []
    if experiment:
        experiment, findings = check_sample_ratio(experiment)
        rows, inputs = _with_scores_as_features(experiment.take(experiment.spread(ROWS)), data)
        findings += check_assignment(rows, inputs) + check_outcome_leaks(rows, inputs, outcome)
        findings += check_events(experiment, outcome)
    elif log:
        findings += check_outcome_leaks(log, data.features, outcome) + check_events(log, outcome)
    if log and not any(finding.code == "treatment_leak" for finding in findings):
        findings += check_treatment_leaks_in_log(log, data.features, decides=not experiment)
    if log and experiment:
        findings += check_same_people(
            data.features,
            (code_shares(log.x, log.weight), code_shares(experiment.x, experiment.weight)),
            (log.unit.max() + 1, experiment.unit.max() + 1),
            "populations_differ",
            "The log and the experiment differ in {features}. Values hold for people like the experiment's.",
        )
    return experiment, findings


def _with_scores_as_features(sample: Experiment, data: Prepared) -> tuple[Experiment, list[Feature]]:
    scores = [pa.array(column) for column in sample.supplied.T]
    extra = [learn_feature(name, [values]) for name, values in zip(data.request.columns.supplied, scores, strict=True)]
    codes = (feature.encode(values)[0] for feature, values in zip(extra, scores, strict=True))
    return replace(sample, context=side_by_side([sample.context, *codes], len(sample))), data.features + extra


def check_fit(data: Prepared, fitted: Fitted) -> list[Finding]:
    overlap = check_overlap(fitted.log, decides=not data.experiment) if fitted.log else []
    return overlap + check_influence(fitted.contest) + check_direction(fitted.contest, data.request)
