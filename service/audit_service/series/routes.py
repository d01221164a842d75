from audit_service.http.context import Context
from audit_service.http.guard import guarded_router
from audit_service.http.paging import Page, Paging
from audit_service.jobs.models import Job
from audit_service.series.schemas import SeriesEntry, SeriesHistory
from audit_service.series.service import entry_of

router = guarded_router("Series")


@router.get("/series/{name}", response_model=SeriesHistory)
def get_series(context: Context, paging: Paging, name: str) -> Page[SeriesEntry]:
    """The values and verdicts of the series' finished audits, newest first."""
    return paging.fetch(context, Job, entry_of, series=name, status="succeeded")
