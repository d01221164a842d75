from audit_service.audits.schemas import Audit, AuditPage, NewAudit
from audit_service.audits.service import SOURCES, check_audit, find_result, new_audit
from audit_service.http.context import Context
from audit_service.http.guard import guarded_router
from audit_service.http.specification import problems
from audit_service.jobs.models import Kind
from audit_service.jobs.routes import ACCEPTED, add_job_routes
from audit_service.jobs.submission import Submission
from decision_audit.schema.result import AuditResult

router = guarded_router("Audits")


@router.post("/audits", **ACCEPTED)
def create_audit(context: Context, submission: Submission, body: NewAudit) -> Audit:
    """Fits models on the log and the experiment, judges them, and says what to deploy."""
    datasets = {name: source.dataset_id for name in SOURCES if (source := getattr(body, name))}
    job = new_audit(context.project, body, datasets, body.series)
    return Audit.of(submission.submit(job, lambda session: check_audit(session, job)))


add_job_routes(router, Kind.AUDIT, Audit, AuditPage)


@router.get("/audits/{id}/result", responses=problems(404, 409))
def get_audit_result(context: Context, id: str) -> AuditResult:
    """The verdict and everything behind it."""
    with context.runtime.read() as session:
        return find_result(session, context.project, id)
