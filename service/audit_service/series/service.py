"""Whether an audit changes what its series recommends."""

import math

from sqlalchemy import select
from sqlalchemy.orm import Session

from audit_service.jobs.models import Job
from audit_service.series.schemas import SeriesEntry, Standing
from decision_audit.schema.result import AuditResult


def place_in_series(session: Session, audit: Job) -> None:
    result = AuditResult.model_validate(audit.result)
    earlier = select(Job).filter_by(project=audit.project, series=audit.series, status="succeeded")
    before = session.scalar(earlier.where(Job.id < audit.id).order_by(Job.id.desc()).limit(1))
    standing = next_standing(entry_of(before).standing if before else None, result)
    if session.scalar(earlier.where(Job.id > audit.id).limit(1)):  # overtaken: the newer audit has had its say
        standing.changed = False
    audit.summary = audit.summary | {
        "candidates": [candidate.model_dump() for candidate in result.candidates],
        "standing": standing.model_dump(),
    }


def entry_of(audit: Job) -> SeriesEntry:
    return SeriesEntry(audit_id=audit.id, created_at=audit.created_at, **audit.summary)


def next_standing(before: Standing | None, result: AuditResult) -> Standing:
    """Near-equal candidates trade first place by chance, so the one that stands stays until it clearly loses.

    It is judged against what stands, not against the last verdict, so that a slow drift is still reported.
    """
    verdict = result.verdict.deploy
    if before is None:
        return Standing(deploy=verdict, changed=False, previous=None)
    held = before.deploy
    changed = verdict != held and (verdict is None or held is None or _clearly_beats(result, verdict, held))
    return Standing(deploy=verdict if changed else held, changed=changed, previous=held)


def _clearly_beats(result: AuditResult, winner: str, holder: str) -> bool:
    values = {candidate.name: candidate.value for candidate in result.candidates}
    if holder not in values:
        return True
    for comparison in result.comparisons:
        if (comparison.a, comparison.b) == (winner, holder):
            return comparison.difference.low > 0
        if (comparison.a, comparison.b) == (holder, winner):
            return comparison.difference.high < 0
    # With no paired comparison the two count as independent, which errs towards no change.
    won, held = values[winner], values[holder]
    return won.estimate - held.estimate > math.hypot(won.estimate - won.low, held.high - held.estimate)
