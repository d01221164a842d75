from sqlalchemy import select

from audit_service.http.context import Context
from audit_service.http.guard import guarded_router
from audit_service.http.paging import Page, Paging
from audit_service.http.specification import problems
from audit_service.projects import add_within_limit, find_own
from audit_service.references.check import check_reference
from audit_service.schedules.models import ScheduleRow
from audit_service.schedules.schemas import NewSchedule, Schedule, SchedulePage
from audit_service.schedules.service import next_run
from audit_service.tables import new_id, now
from decision_audit.preflight import check_roles

router = guarded_router("Schedules")
MOST_SCHEDULES = 200


@router.post("/schedules", status_code=201, responses=problems(413, 415))
def create_schedule(context: Context, body: NewSchedule) -> Schedule:
    """At each tick it reads its references again and adds an audit to its series. A repeat returns the same one."""
    check_roles(body.audit, body.audit.sources)
    for source in body.audit.sources.values():
        check_reference(source.reference, context.grants)
    fields = body.model_dump(mode="json", exclude_unset=True) | {"timezone": body.timezone}
    schedule = ScheduleRow(id=new_id("schedule"), project=context.project, **fields)
    schedule.next_run_at = next_run(body.cron, body.timezone, now())
    with context.runtime.write(context.project) as session:
        alike = select(ScheduleRow).filter_by(project=context.project, series=body.series, cron=schedule.cron)
        for earlier in session.scalars(alike):
            if (earlier.timezone, earlier.audit) == (schedule.timezone, schedule.audit):
                return _show(earlier)
        add_within_limit(session, schedule, MOST_SCHEDULES)
    return _show(schedule)


@router.get("/schedules", response_model=SchedulePage)
def list_schedules(context: Context, paging: Paging) -> Page[Schedule]:
    """Newest first."""
    return paging.fetch(context, ScheduleRow, _show)


@router.get("/schedules/{id}", responses=problems(404))
def get_schedule(context: Context, id: str) -> Schedule:
    """With its next run and its latest audit."""
    with context.runtime.read() as session:
        return _show(find_own(session, context.project, ScheduleRow, id))


@router.post("/schedules/{id}/run", responses=problems(404))
def run_schedule(context: Context, id: str) -> Schedule:
    """Adds a tick now, to try a new schedule without waiting for its time."""
    with context.runtime.write(context.project) as session:
        schedule = find_own(session, context.project, ScheduleRow, id)
        schedule.next_run_at = now()
    return _show(schedule)


@router.delete("/schedules/{id}", status_code=204, responses=problems(404))
def delete_schedule(context: Context, id: str) -> None:
    """The audits that it made are kept."""
    with context.runtime.write(context.project) as session:
        session.delete(find_own(session, context.project, ScheduleRow, id))


def _show(row: ScheduleRow) -> Schedule:
    schedule = Schedule.model_validate(row, from_attributes=True)
    for name, source in schedule.audit.sources.items():
        setattr(schedule.audit, name, source.redacted())
    return schedule
