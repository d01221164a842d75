from fastapi.responses import StreamingResponse
from sqlalchemy.orm import Session

from audit_service.audits.service import find_result
from audit_service.datasets.service import find_profile
from audit_service.deployments.models import DeploymentRow
from audit_service.files.names import ROWS_FILE
from audit_service.http.context import Context
from audit_service.http.downloads import FILE_CONTENT, FileFormat, download
from audit_service.http.guard import guarded_router
from audit_service.http.specification import problems
from audit_service.jobs.kinds import Kind
from audit_service.jobs.service import find_succeeded, new_job
from audit_service.jobs.submission import Submission
from audit_service.lifecycle.routes import ACCEPTED, add_job_routes
from audit_service.projects import find_own
from audit_service.scores.schemas import NewDeploymentScore, NewScore, Score, ScorePage
from decision_audit.names import match_column
from decision_audit.preflight import check_scoring

router = guarded_router("Scores")


@router.post("/audits/{id}/scores", **ACCEPTED)
def create_score(context: Context, submission: Submission, id: str, body: NewScore) -> Score:
    """Makes a target list: a score and a decision for each row of a data set."""

    def check(session: Session) -> None:
        result = find_result(session, context.project, id)
        check_scoring(result, body, find_profile(session, context.project, body.dataset_id))

    request = body.model_dump(mode="json", exclude={"dataset_id"})
    inputs = {"audit": id, "dataset": body.dataset_id}
    job = new_job(context.project, Kind.SCORE, request, inputs=inputs, owner_id=id)
    return Score.of(submission.submit(job, check))


@router.post("/deployments/{id}/scores", **ACCEPTED)
def create_deployment_score(context: Context, submission: Submission, id: str, body: NewDeploymentScore) -> Score:
    """Makes a target list by a deployment's rule. Each row is decided alone, so no total is capped."""

    def check(session: Session) -> None:
        deployment = find_own(session, context.project, DeploymentRow, id)
        available = [column.name for column in find_profile(session, context.project, body.dataset_id).columns]
        for name in deployment.summary["columns"]:
            match_column(name, available, "the table to score")
        job.summary = {"deployment_id": id, "audit_id": deployment.audit_id}

    job = new_job(context.project, Kind.SCORE, {"deployment_id": id}, inputs={"dataset": body.dataset_id}, owner_id=id)
    return Score.of(submission.submit(job, check))


add_job_routes(router, Kind.SCORE, Score, ScorePage)


@router.get(
    "/scores/{id}/rows",
    response_class=StreamingResponse,
    responses={200: {"content": FILE_CONTENT}, **problems(404, 409)},
)
def get_score_rows(context: Context, id: str, format: FileFormat = "csv") -> StreamingResponse:
    """In input order: the id column if one was named, `score`, `treat`, `arm`, `covered`, and any chances."""
    with context.runtime.read() as session:
        job = find_succeeded(session, context.project, Kind.SCORE, id)
    return download(context.runtime.open_file(f"{job.folder}/{ROWS_FILE}"), job.id, format)
