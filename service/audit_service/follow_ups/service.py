"""Gathers what a follow-up reads. All of it is among the job's inputs, so none can be deleted under it."""

from sqlalchemy.orm import Session

from audit_service.audits.service import SOURCES
from audit_service.datasets.service import find_profile
from audit_service.deployments.models import DeploymentRow
from audit_service.files.names import CAMPAIGN_FILE
from audit_service.follow_ups.plan import Plan, role
from audit_service.jobs.kinds import Kind
from audit_service.jobs.models import Job
from audit_service.jobs.service import find_succeeded
from audit_service.projects import find_own
from decision_audit.errors import InputError
from decision_audit.names import match_column
from decision_audit.preflight_follow_up import (
    FAULTY,
    GONE,
    MOST_CAMPAIGNS,
    OUTCOMES_TITLE,
    absence_unexplained,
    check_followable,
    is_sound,
    paid_outcomes,
)
from decision_audit.schema.follow_up import FollowUpRequest
from decision_audit.schema.profile import TableProfile
from decision_audit.schema.result import AuditResult
from decision_audit.schema.targets import ScoreSummary

CAMPAIGN_ROLES = ("score", "deployment", "dataset", "table")


def plan_for_list(session: Session, job: Job, options: FollowUpRequest) -> None:
    score = find_succeeded(session, job.project, Kind.SCORE, job.inputs["score"])
    if deployment_id := score.request.get("deployment_id"):
        audit, needs = _of_deployment(session, job, deployment_id)
    else:
        audit = find_succeeded(session, job.project, Kind.AUDIT, score.inputs["audit"])
        request = AuditResult.model_validate(audit.result).provenance.request
        check_followable(named=bool(request.columns.id), explores=bool(score.request["exploration"]))
        needs, job.series = [str(request.columns.id), *paid_outcomes(request)], job.series or audit.series
    summary = ScoreSummary.model_validate(score.summary["summary"])
    if CAMPAIGN_FILE not in score.files:
        raise _not_recorded(summary)
    outcomes = _with_columns(session, job, "dataset", needs, OUTCOMES_TITLE)
    if (eligible := summary.rows - summary.ineligible) > outcomes.rows and options.absent_means_zero is None:
        raise absence_unexplained(f"At least {eligible - outcomes.rows:,}", "outcome", summary.rows)
    if "table" in job.inputs:
        _with_columns(session, job, "table", needs[:1], "the table that was scored")
    elif _exists(session, score.inputs["dataset"]):
        job.inputs = job.inputs | {"table": score.inputs["dataset"]}
    _add_history(session, job, options, audit)


def plan_for_deployment(session: Session, job: Job, options: FollowUpRequest) -> None:
    audit, needs = _of_deployment(session, job, job.inputs["deployment"])
    read = session.get_one(DeploymentRow, job.inputs["deployment"]).summary["columns"]
    _with_columns(session, job, "dataset", read + needs, OUTCOMES_TITLE)
    job.inputs = job.inputs | {"table": job.inputs["dataset"]}
    _add_history(session, job, options, audit)


def _of_deployment(session: Session, job: Job, deployment_id: str) -> tuple[Job | None, list[str]]:
    """Its audit, unless it has outlived that, and the id and the outcomes as far as they are known here."""
    row = find_own(session, job.project, DeploymentRow, deployment_id)
    check_followable(named=True, explores=bool(row.request["exploration"]))  # it cannot explore without an id
    job.series = job.series or row.series
    if not _exists(session, row.audit_id):
        return None, [row.request["id_column"]]
    audit = session.get_one(Job, row.audit_id)
    return audit, [
        row.request["id_column"],
        *paid_outcomes(AuditResult.model_validate(audit.result).provenance.request),
    ]


def _with_columns(session: Session, job: Job, dataset: str, names: list[str], title: str) -> TableProfile:
    profile = find_profile(session, job.project, job.inputs[dataset])
    for name in names:
        match_column(name, [column.name for column in profile.columns], title)
    return profile


def _add_history(session: Session, job: Job, options: FollowUpRequest, audit: Job | None) -> None:
    """Takes over what the audit itself read, as far as that still exists."""
    if not audit:
        lost = ["what its own audit read, since that audit has been deleted"]
        job.request = Plan(first=None, campaigns=[options], lost=lost).model_dump(mode="json")
        return
    result = AuditResult.model_validate(audit.result)
    earlier = Plan(first=result.provenance.request, campaigns=[], lost=[])
    if audit.kind == Kind.FOLLOW_UP:
        earlier = Plan.model_validate(audit.request)
        earlier.first = earlier.first or result.provenance.request
    plan, inputs = Plan(first=earlier.first, campaigns=[options], lost=earlier.lost), dict(job.inputs)

    def usable(what: str, ids: list[str | None], *, sound: bool) -> bool:
        there = all(each and _exists(session, each) for each in ids)
        if not (there and sound):
            plan.lost = list(dict.fromkeys([*plan.lost, (GONE if sound else FAULTY).format(what)]))
        return there and sound

    for source, what in zip(SOURCES, ("the log", "the first experiment"), strict=True):
        sound = source == "observational" or audit.kind == Kind.FOLLOW_UP or is_sound(result)
        if (dataset := audit.inputs.get(source)) and usable(what, [dataset], sound=sound):
            inputs[source] = dataset
    for age, answers in enumerate(earlier.campaigns[: MOST_CAMPAIGNS - 1]):
        own = {name: audit.inputs[role(name, age)] for name in CAMPAIGN_ROLES if role(name, age) in audit.inputs}
        needed = [*own.values(), *[own.get("table")] * bool(plan.first and plan.first.columns.features)]
        if usable("an earlier campaign", needed, sound=age > 0 or is_sound(result)):
            inputs |= {role(name, len(plan.campaigns)): each for name, each in own.items()}
            plan.campaigns.append(answers)
    job.request, job.inputs = plan.model_dump(mode="json"), inputs


def _exists(session: Session, row_id: str) -> bool:
    job = session.get(Job, row_id)
    return job.status == "succeeded" if job else session.get(DeploymentRow, row_id) is not None


def _not_recorded(summary: ScoreSummary) -> InputError:
    if summary.ineligible == summary.rows:
        return InputError("no_exploration", "Nobody on this list was eligible, so nothing can be known from it.")
    return InputError(
        "list_too_old",
        "Release 0.1.0 made this list, and kept too little of it for a follow-up. Join it to the features and the "
        "outcomes, and audit that as an experiment with `probability` as its `treatment_probability`.",
    )
