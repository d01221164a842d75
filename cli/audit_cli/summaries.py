"""What a person reads when a command has finished."""

from collections.abc import Callable, Iterable
from pathlib import Path

from audit_cli.flags.table import Document
from audit_cli.terminal import say, say_line, say_table
from decision_audit import wording
from decision_audit.numerals import amount, middle, rounded, span
from decision_audit.report.audit.opening import next_step
from decision_audit.report.audit.options import reservations
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.result import AuditResult
from decision_audit.schema.study import StudyResult
from decision_audit.schema.targets import ScoreSummary
from decision_audit.units import Measure

Reword = Callable[[str], str]

SEVERITY_STYLES = {"critical": "bold red", "warning": "yellow", "info": ""}
PROMISE_STYLES = {"held": "bold green", "fell_short": "bold red", "cannot_tell": "bold yellow"}
EVIDENCE_STYLES = {"clear": "bold green", "leaning": "bold yellow", "untested": "bold yellow"}


def show_audit(document: Document, reword: Reword = str) -> None:
    result = AuditResult.model_validate(document)
    verdict, plan = result.verdict, result.experiment_plan
    if found := result.follow_up:
        say(found.headline, PROMISE_STYLES[found.promise])
        say(reword(found.summary.removeprefix(found.headline).strip()))
        say()
    say(verdict.headline, EVIDENCE_STYLES[verdict.evidence])
    say(reword(verdict.summary.removeprefix(verdict.headline).strip()))
    say()
    _show_candidates(result)
    for reservation in reservations(result):
        say(reservation)
    say()
    say(f"Next step: {next_step(result)}")
    if plan and plan.targeted and plan.targeted is plan.advised:
        say_line(f"For that test, give `targets` --design targeted --exploration {plan.targeted.exploration:g}")
    _show_findings(result.checks, reword)
    say()


def _show_candidates(result: AuditResult) -> None:
    request = result.provenance.request
    measure, untested = Measure.of_value(request), result.uplift_curves.basis == "model"
    say(f"{measure.caption('Gain')}{', as the log alone suggests' * untested}:")
    rows = []
    for candidate in sorted(result.candidates, key=lambda candidate: -candidate.value.estimate):
        name, value = candidate.name, measure.scaled(candidate.value)
        mark, treats = "*" * (name == result.verdict.deploy), wording.percent(candidate.treated_share)
        breaks = ", ".join(f"breaks {wording.limit_name(limit)}" for limit in candidate.broken_limits)
        rows.append([mark, name, middle(value), span(value), treats, breaks or wording.describe(name, request)])
    say_table(["", "Candidate", "Gain", "95% interval", "Treats", ""], rows, numeric=(2, 3, 4))


def show_study(document: Document, reword: Reword) -> None:
    result = StudyResult.model_validate(document)
    say(result.summary)
    _show_findings(result.checks, reword)
    say()


def show_targets(document: Document, audit: Document, asked: Document, output: Path, reword: Reword) -> None:
    """`asked` is the audit's request."""
    summary, request = ScoreSummary.model_validate(document), AuditRequest.model_validate(asked)
    money, by = Measure.of_money(request), wording.describe(summary.candidate, request)
    say(f"Treat {summary.treated:,} of {summary.rows:,}, by {by}.", "bold")
    if len(summary.arms) > 2:
        say_table(["Arm", "People"], [[arm, f"{rows:,}"] for arm, rows in summary.arms.items()], numeric=[1])
    if summary.spent is not None:
        paid = "is expected to cost" if request.policy.kind == "profit" and request.policy.payout else "costs"
        spent = " ".join(filter(None, [money.priced(f"{summary.spent:,.2f}"), money.noun]))
        say(f"The list {paid} {spent}.")
    for use in (use for use in summary.limits if use.used.low < use.used.high):
        limit = (
            f"For {wording.limit_name(use.limit)}, it is expected to use {rounded(use.used)[0]} of {amount(use.most)}"
        )
        if use.limit == "budget":  # the cost has just been given, in other digits
            limit = f"The budget is {money.priced(f'{use.most:,.2f}')} {money.noun}".strip()
        say(f"{limit}. The chance of staying within it is {wording.chance(use.chance_kept)}.")
    if summary.ineligible:
        say(f"{summary.ineligible:,} rows are not eligible, and are left untreated.")
    if summary.uncovered and not any(finding.code == "rows_not_covered" for finding in summary.checks):
        say(f"The evidence does not cover {summary.uncovered:,} of the rows. They have `covered` false in the list.")
    for feature, rows in summary.unseen.items():
        say(f"In {rows:,} rows `{feature}` has a value that the audit never met. It counts as missing.")
    _show_findings(summary.checks, reword)
    say_line(f"{'Deployment' if 'audit_id' in audit else 'Audit'}: {audit['id']} of {minute(audit['created_at'])}")
    say_line(f"Target list: {output}")


def minute(timestamp: str) -> str:
    return f"{timestamp[:10]} {timestamp[11:16]} UTC"


def _show_findings(findings: Iterable[Finding], reword: Reword) -> None:
    for finding in sorted(findings, key=lambda finding: list(SEVERITY_STYLES).index(finding.severity)):
        say()
        say(f"{finding.severity.capitalize()}: {reword(finding.message)}", SEVERITY_STYLES[finding.severity])
