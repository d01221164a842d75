"""What can be seen to be wrong with a follow-up before any row is read, and which audits' rows are worth keeping."""

from decision_audit.errors import InputError
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.result import AuditResult

OUTCOMES_TITLE = "the outcomes"
GONE, FAULTY = "{} (its data is no longer there)", "{} (its own audit found a fault in it)"
MOST_CAMPAIGNS = 12  # pooled in one audit, the latest included
# After these, rows were not assigned or kept as declared. Among sound rows the fault would no longer show.
UNSOUND = {"sample_ratio_mismatch", "uneven_missing_outcomes", "treated_share_shifts"}


def check_followable(*, named: bool, explores: bool) -> None:
    if not named:
        raise InputError(
            "no_id",
            "The audit named no `id`, so it cannot be known whose outcome is whose. Audit again with `columns.id`.",
        )
    if not explores:
        raise InputError(
            "no_exploration",
            "No decision was left to chance, so it cannot be known what the treated would have done untreated, nor "
            "what the campaign delivered. Give the next one some `exploration`.",
        )


def paid_outcomes(request: AuditRequest) -> list[str]:
    """The outcomes that the policy needs, the main one first."""
    return request.model_copy(update={"columns": request.columns.model_copy(update={"other_outcomes": []})}).outcomes


def absence_unexplained(how_many: str, outcome: str, people: int) -> InputError:
    return InputError(
        "absence_unexplained",
        f"{how_many} of the list's {people:,} people have no {outcome} in {OUTCOMES_TITLE}. Does that mean zero, as "
        "in an export of buyers only? If so, set `absent_means_zero` to true. If their outcomes are unknown, set it to "
        "false, which leaves them out.",
    )


def is_sound(result: AuditResult) -> bool:
    return not any(finding.severity == "critical" or finding.code in UNSOUND for finding in result.checks)
