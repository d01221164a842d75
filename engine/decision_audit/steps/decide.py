"""From a fit and a policy to the result, and to what is stored in order to decide for new people."""

from typing import Any

from decision_audit.checks.evidence import check_direction, check_influence
from decision_audit.checks.money import check_money
from decision_audit.data.features import code_shares
from decision_audit.deployment.recipe import Recipe, StoredCandidate
from decision_audit.deployment.scorer import Scorer
from decision_audit.evaluation.claims import risks
from decision_audit.results.average_effect import average_effect, period_effects
from decision_audit.results.budget_curves import budget_curves
from decision_audit.results.candidates import candidates, comparisons
from decision_audit.results.simple_rule import simple_rule
from decision_audit.results.uplift_curves import uplift_curves
from decision_audit.results.verdict import verdict
from decision_audit.rules.candidate import FittedRule, fit_rule_candidate
from decision_audit.schema.request import MODELS, RULE, AuditRequest
from decision_audit.schema.result import AuditResult
from decision_audit.stages import Stages
from decision_audit.steps.cover import Covered, cover
from decision_audit.steps.fit import Fit
from decision_audit.steps.judge import Judgement, judge
from decision_audit.steps.optional import optional_sections
from decision_audit.steps.price import with_rules
from decision_audit.steps.promises import promises
from decision_audit.steps.provenance import provenance

SEVERITIES = ("critical", "warning", "info")


def decide(fit: Fit, request: AuditRequest, stages: Stages) -> tuple[AuditResult, Scorer]:
    """`request` is the fit's own, but for the policy and the population."""
    data, rows = fit.data, len(fit.data.deciding.rows)
    with stages("evaluating", rows):
        judged = judge(fit, request)
        evaluation, choice, arm = judged.evaluation, judged.choice, judged.main_arm
        covered = cover(judged.fit, request)
        findings = [*fit.findings, *judged.findings, *covered.findings(choice.name)]
        findings += check_influence(evaluation, arm) + check_direction(evaluation, request)
        for source in data.sources.values():
            findings += check_money(source, request, decides=source is data.deciding)
        findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
        rule = _add_rule(judged)

    sections: dict[str, Any] = optional_sections(judged, request, findings, stages)
    with stages("explaining", rows):
        chances, expected_loss = risks(evaluation, choice, request.seed) if fit.experiment else ({}, None)
        said = verdict(request, evaluation, choice, findings, chances, covered.in_words(choice.name))
        if said.deploy:
            said.chance_best, said.expected_loss = chances.get(choice.name), expected_loss
        sections |= {
            "verdict": said,
            "main_arm": request.columns.arms[arm],
            "average_effect": average_effect(judged.fit.data, evaluation, arm),
            "periods": period_effects(fit.drift, request.columns.arms, by_recent=judged.fit is not fit)
            if fit.drift
            else [],
            "candidates": candidates(evaluation, chances, request),
            "comparisons": comparisons(evaluation.values),
            "uplift_curves": uplift_curves(evaluation),
            "rule": rule and simple_rule(rule, evaluation, choice.best_plain, data.features, request),
            "budget_curves": budget_curves(evaluation, request.seed),
        }
    result = AuditResult(**sections, checks=findings, provenance=provenance(fit, request, stages))
    return result, _scorer(judged, covered, rule, result)


def _add_rule(judged: Judgement) -> FittedRule | None:
    fit, evaluation = judged.fit, judged.evaluation
    if not fit.models or RULE in evaluation.candidates:  # the user's own column of that name comes first
        return None
    model = judged.choice.name if judged.choice.name in MODELS else next(iter(fit.models))
    rule = fit_rule_candidate(
        fit.evidence, evaluation.terms, model, fit.models[model], fit.learner.basis, fit.data.deciding.survey
    )
    evaluation.add(rule.candidate)
    return rule


def _scorer(judged: Judgement, covered: Covered, rule: FittedRule | None, result: AuditResult) -> Scorer:
    sample, evaluated = judged.evaluation.sample, judged.evaluation.candidates
    promised = promises(judged)
    recipe = Recipe(
        request=result.provenance.request,
        deploy=result.verdict.deploy,
        candidates={
            each.name: StoredCandidate(
                kind=evaluated[each.name].kind,
                arm_shares=list(each.arm_shares.values()),
                calibration=evaluated[each.name].calibration,
                understated=evaluated[each.name].decision.understated,
                limits=each.limits,
                promise=promised[each.name],
            )
            for each in result.candidates
        },
        features=judged.fit.data.features[: sample.x.shape[1]],
        feature_shares=code_shares(sample.x, sample.weight).round(5).tolist(),
        judged_units=int(sample.unit.max()) + 1,
        coverage=covered.coverage,
    )
    models = dict(judged.fit.models)
    if rule:
        recipe.candidates[RULE].features, models[RULE] = rule.rule.stored(recipe.features)
    estimators = {name: each.effects for name, each in judged.fit.estimator_fits.items()}
    return with_rules(Scorer(recipe, models, estimators), judged.fit, judged.terms)
