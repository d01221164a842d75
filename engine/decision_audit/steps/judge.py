"""From the evidence and a policy to a choice, checked against what time may have done to it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decision_audit.checks.time import drift_findings, fading_finding, waves_finding
from decision_audit.evaluation.candidates import find_candidates
from decision_audit.evaluation.choice import Choice, choose
from decision_audit.evaluation.claims import is_clear
from decision_audit.evaluation.drift import is_falling
from decision_audit.evaluation.evaluation import Evaluation
from decision_audit.fitting.evidence import Evidence
from decision_audit.policy.amounts import Terms
from decision_audit.policy.reading import read_terms
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest
from decision_audit.steps.fit import Fit

# Standard errors by which the recent rows' own choice must beat the pooled one on those rows.
CHANGED = 0.5


@dataclass(frozen=True)
class Judgement:
    fit: Fit
    terms: Terms  # in the rows of the source that decides
    evaluation: Evaluation
    choice: Choice
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, fit: Fit, request: AuditRequest, terms: Terms, evidence: Evidence) -> Self:
        judged, own = terms.take(fit.judged_rows), {name: each[fit.judged_rows] for name, each in fit.own.items()}
        evaluation = Evaluation(evidence, judged, find_candidates(request, evidence, judged, own), request.direction)
        return cls(fit, terms, evaluation, choose(evaluation, fit.models))

    @property
    def main_arm(self) -> int:
        """The arm that the choice uses most or, if it treats nobody, the one that loses least."""
        shares, profit = self.evaluation.arm_shares(self.choice.name)[1:], self.evaluation.profit
        return 1 + int(np.argmax(shares if shares.any() else profit.averager.share @ profit.gains[:, 1:]))


def judge(fit: Fit, request: AuditRequest) -> Judgement:
    terms = read_terms(request, fit.data.deciding.whole.reader, fit.data.deciding.rows)
    pooled, findings = Judgement.of(fit, request, terms, fit.evidence), []
    if waves := fit.waves:
        changed = _would_change(pooled, Judgement.of(fit, request, terms, fit.evidence.less(waves.bias)))
        findings += [waves_finding(request.columns.treatment, changes_verdict=changed)] * (
            changed or waves.beyond_noise
        )

    judged, about_time = _in_time(pooled, request)
    return replace(judged, findings=(*findings, *about_time))


def _in_time(pooled: Judgement, request: AuditRequest) -> tuple[Judgement, list[Finding]]:
    """The verdict is for the next campaign, so the latest periods have the last word."""
    fit, column = pooled.fit, request.columns.period
    if not fit.drift:
        return pooled, []
    evaluation, period = pooled.evaluation, fit.evidence.sample.period
    chances = evaluation.candidates[pooled.choice.name].decision.chances
    gains = fit.evidence.reach * np.einsum("ra,ra->r", chances, evaluation.profit.gains)
    if not fit.recent:
        by_span = [evaluation.profit.averager.mean(gains, np.isin(period, span.codes)) for span in fit.drift.spans]
        if fit.drift.ordered and is_falling(by_span):
            return replace(pooled, choice=pooled.choice.reaching(by_span[-1])), [fading_finding(column)]
        return pooled, drift_findings(fit.drift, column, by_recent=False, still_clear=False)

    terms = pooled.terms.take(fit.drift.recent(fit.data.deciding.sample.period))
    recent = Judgement.of(fit.recent, request, terms, fit.recent.evidence)
    since = evaluation.profit.averager.mean(gains, fit.drift.recent(period))
    better = recent.evaluation.values[recent.choice.name].mean - since.mean
    if _differ(pooled, recent) and better > CHANGED * since.error + 1e-9 * abs(since.mean):
        return recent, drift_findings(fit.drift, column, by_recent=True, still_clear=False)
    still_clear = pooled.choice.name == recent.choice.name and is_clear(recent.evaluation, recent.choice, 0)
    findings = drift_findings(fit.drift, column, by_recent=False, still_clear=still_clear)
    return replace(pooled, choice=pooled.choice.reaching(since)), findings


def _differ(pooled: Judgement, recent: Judgement) -> bool:
    """Two fits of a model are two decisions."""
    return pooled.choice.name != recent.choice.name or pooled.choice.name in pooled.evaluation.rankings


def _would_change(taken: Judgement, shifted: Judgement) -> bool:
    """A different choice counts only if the first one would then be the worse by more than a trifle."""
    lead = shifted.evaluation.lead(
        shifted.choice.name, taken.choice.name if taken.choice.name in shifted.evaluation.values else "nobody"
    )
    return lead.z > CHANGED
