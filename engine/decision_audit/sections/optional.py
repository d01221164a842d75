"""The sections that need a certain source, and the reason where one does not apply."""

from typing import Any

from decision_audit.fitting.fitted import Fitted
from decision_audit.log_trust.diagnostics import diagnose
from decision_audit.log_trust.patterns import find_patterns
from decision_audit.log_trust.sensitivity import sensitivity
from decision_audit.schema.request import AuditRequest
from decision_audit.sections.break_even import break_even
from decision_audit.sections.disagreement import disagreement
from decision_audit.sections.experiment_plan import experiment_plan
from decision_audit.sections.learning_curve import learning_curve
from decision_audit.stages import Stages

NEEDS_LOG, NEEDS_EXPERIMENT = "It needs a log and features.", "It needs an experiment and features."
NEEDS_BOTH = "It compares OM with EM, so it needs a log, an experiment and features."
REASONS = {
    "learning_curve": NEEDS_EXPERIMENT,
    "break_even": NEEDS_BOTH,
    "disagreement": NEEDS_BOTH,
    "experiment_plan": "It needs features and `population_size`.",
    "diagnostics": NEEDS_LOG,
    "sensitivity": NEEDS_LOG,
}


def optional_sections(fitted: Fitted, request: AuditRequest, stages: Stages) -> dict[str, Any]:
    contest, population, seed = fitted.contest, request.population_size, request.seed
    sections: dict[str, Any] = {}
    if fitted.experiment:
        with stages("learning curve", len(contest.sample)):
            sections["learning_curve"] = learning_curve(fitted.experiment, contest, population, seed)
        if fitted.log:
            sections["break_even"] = break_even(contest, population, seed)
            sections["disagreement"] = disagreement(contest, fitted.basis.features)
    if fitted.models and population:
        with stages("planning", len(contest.sample)):
            sections["experiment_plan"] = experiment_plan(fitted, request)
    if fitted.log:
        with stages("testing the log", len(fitted.log.sample)):
            sections["diagnostics"] = diagnose(find_patterns(fitted.log, request.direction))
            sections["sensitivity"] = sensitivity(fitted.log, request)

    reasons = {name: reason for name, reason in REASONS.items() if name not in sections}
    total = contest.effects.everyone.interval()
    if total.low <= 0 <= total.high:
        reasons["uplift_curves.share_of_total"] = "The average effect cannot be told from zero."
    return sections | {"not_applicable": reasons}
