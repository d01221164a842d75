"""The sections that need a certain source, and the reason where one does not apply."""

from typing import Any

from decision_audit.confounding.contrast import LogContrast
from decision_audit.confounding.diagnostics import diagnose
from decision_audit.confounding.patterns import find_patterns
from decision_audit.confounding.sensitivity import sensitivity
from decision_audit.planning.break_even import break_even
from decision_audit.planning.experiment_plan import experiment_plan
from decision_audit.planning.forecast import PEOPLE
from decision_audit.planning.learning_curve import learning_curve
from decision_audit.policy.reading import read_terms
from decision_audit.results.disagreement import disagreement
from decision_audit.results.explanation import explanation
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest
from decision_audit.stages import Stages
from decision_audit.steps.judge import Judgement

SOUND, MONEY, ARM = (
    "data with no critical finding",
    "values and costs that were known beforehand",
    "the main arm in the log",
)
NEEDS = {
    "learning_curve": ["features", "an experiment"],
    "break_even": ["features", "a log", "an experiment", SOUND],
    "disagreement": ["features", "a log", "an experiment"],
    "experiment_plan": ["features", "`population_size`", SOUND],
    "diagnostics": ["features", "a log", ARM],
    "sensitivity": ["features", "a log", ARM, MONEY],
    "rule": ["features"],
    "explanation": ["features or a score"],
}


def optional_sections(
    judged: Judgement, request: AuditRequest, findings: list[Finding], stages: Stages
) -> dict[str, Any]:
    fit, evaluation, deployed, arm = judged.fit, judged.evaluation, judged.choice.name, judged.main_arm
    population, seed, features, basis = request.population_size, request.seed, fit.data.features, fit.learner.basis
    reasons = _reasons(judged, request, findings)
    sections: dict[str, Any] = {"not_applicable": reasons}
    if "learning_curve" not in reasons:
        with stages("learning curve", len(evaluation.sample)):
            sections["learning_curve"] = learning_curve(fit.em_on_parts, evaluation, population, seed)
    if "break_even" not in reasons:
        sections["break_even"] = break_even(evaluation, population, seed)
    if "disagreement" not in reasons:
        sections["disagreement"] = disagreement(evaluation, features)
    if "experiment_plan" not in reasons:
        with stages("planning", min(PEOPLE, len(evaluation.sample))):
            sections["experiment_plan"] = experiment_plan(evaluation, deployed, arm, fit.models, basis, request)
    if fit.data.log and "diagnostics" not in reasons:
        with stages("testing the log", len(fit.data.log.rows)):
            log = LogContrast.of(fit.log_evidence, arm, request.direction)
            sections["diagnostics"] = diagnose(find_patterns(log, features, request.direction))
            if "sensitivity" not in reasons:
                reader, rows = fit.data.log.whole.reader, fit.log_evidence.rows
                terms = read_terms(request, reader, rows) if fit.experiment else evaluation.terms
                sections["sensitivity"] = sensitivity(fit.log_evidence, log, terms, arm, basis, request)
    if "explanation" not in reasons:
        sections["explanation"] = explanation(evaluation, deployed, arm, fit.models, features, request)
    if any(uplift.points[-1].low <= 0 for uplift in evaluation.uplift.values()):
        reasons["uplift_curves.share_of_total"] = "Treating everyone does not clearly improve the outcome."
    return sections


def _reasons(judged: Judgement, request: AuditRequest, findings: list[Finding]) -> dict[str, str]:
    log = judged.fit.data.log
    present = {
        "features": request.columns.features,
        "features or a score": judged.evaluation.rankings,
        "a log": log,
        "an experiment": judged.fit.experiment,
        "`population_size`": request.population_size,
        SOUND: all(finding.severity != "critical" for finding in findings),
        MONEY: all(finding.code != "money_leak" for finding in findings),
        ARM: not log or (log.sample.arm == judged.main_arm).any(),
    }
    lacking = {section: [need for need in needs if not present[need]] for section, needs in NEEDS.items()}
    return {section: f"It needs {' and '.join(needs)}." for section, needs in lacking.items() if needs}
