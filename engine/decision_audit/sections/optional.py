"""The sections that need a certain source, and the reason where one does not apply."""

from typing import Any

from decision_audit.data.prepare import Prepared
from decision_audit.fitting.fitted import Fitted
from decision_audit.log_trust.diagnostics import diagnose
from decision_audit.log_trust.patterns import find_patterns
from decision_audit.log_trust.sensitivity import sensitivity
from decision_audit.schema.findings import Finding
from decision_audit.sections.break_even import break_even
from decision_audit.sections.disagreement import disagreement
from decision_audit.sections.experiment_plan import experiment_plan
from decision_audit.sections.forecast import PEOPLE
from decision_audit.sections.learning_curve import learning_curve
from decision_audit.stages import Stages

NEEDS = {
    "learning_curve": ["features", "an experiment"],
    "break_even": ["features", "a log", "an experiment", "data with no critical finding"],
    "disagreement": ["features", "a log", "an experiment"],
    "experiment_plan": ["features", "`population_size`", "data with no critical finding"],
    "diagnostics": ["features", "a log"],
    "sensitivity": ["features", "a log"],
}


def optional_sections(data: Prepared, fitted: Fitted, findings: list[Finding], stages: Stages) -> dict[str, Any]:
    request, contest = data.request, fitted.contest
    population, seed = request.population_size, request.seed
    reasons = _reasons(data, findings)
    sections: dict[str, Any] = {"not_applicable": reasons}
    if fitted.experiment:
        with stages("learning curve", len(contest.sample)):
            sections["learning_curve"] = learning_curve(fitted.experiment, contest, population, seed)
    if "break_even" not in reasons:
        sections["break_even"] = break_even(contest, population, seed)
    if "disagreement" not in reasons:
        sections["disagreement"] = disagreement(contest, fitted.basis.features)
    if "experiment_plan" not in reasons:
        with stages("planning", min(PEOPLE, len(contest.sample))):
            sections["experiment_plan"] = experiment_plan(fitted, request)
    if fitted.log:
        with stages("testing the log", len(fitted.log.sample)):
            sections["diagnostics"] = diagnose(find_patterns(fitted.log, request.direction))
            sections["sensitivity"] = sensitivity(fitted.log, request)

    total = contest.effects.everyone.interval()
    if total.low <= 0 <= total.high:
        reasons["uplift_curves.share_of_total"] = "The average effect cannot be told from zero."
    return sections


def _reasons(data: Prepared, findings: list[Finding]) -> dict[str, str]:
    present = {
        "features": data.request.columns.features,
        "a log": data.log,
        "an experiment": data.experiment,
        "`population_size`": data.request.population_size,
        "data with no critical finding": all(finding.severity != "critical" for finding in findings),
    }
    lacking = {section: [need for need in needs if not present[need]] for section, needs in NEEDS.items()}
    return {section: f"It needs {' and '.join(needs)}." for section, needs in lacking.items() if needs}
