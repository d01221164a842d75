"""Which checks apply to which source. With an experiment to judge it, a poor log voids nothing."""

from decision_audit.checks.evidence import check_direction, check_events, check_influence, check_overlap
from decision_audit.checks.leaks import check_outcome_leaks, check_treatment_leaks_in_log
from decision_audit.checks.populations import check_same_people
from decision_audit.checks.randomization import check_assignment, check_sample_ratio
from decision_audit.data.features import code_shares
from decision_audit.data.prepare import Prepared
from decision_audit.data.sample import Experiment
from decision_audit.fitting.fitted import Fitted
from decision_audit.schema.findings import Finding


def check_data(data: Prepared) -> tuple[Experiment | None, list[Finding]]:
    """The findings, and the experiment with its probabilities put right."""
    log, experiment, columns = data.log, data.experiment, data.request.columns
    deciding = experiment or log
    assert deciding
    findings = check_events(deciding, columns.outcome) + check_outcome_leaks(deciding, data.features, columns.outcome)
    if experiment:
        experiment, mismatch = check_sample_ratio(experiment)
        findings += mismatch + check_assignment(experiment, data.features, columns.supplied)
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
        if shared := int((experiment.log_fold >= 0).sum()):
            message = (
                f"{shared:,} rows of the experiment share a person or cluster with the log. Each is judged by the "
                "part of the log's model that left them out."
            )
            findings.append(Finding(code="people_in_both_sources", severity="info", message=message))
    return experiment, findings


def check_fit(data: Prepared, fitted: Fitted) -> list[Finding]:
    overlap = check_overlap(fitted.log, decides=not data.experiment) if fitted.log else []
    return overlap + check_influence(fitted.contest) + check_direction(fitted.contest, data.request)
