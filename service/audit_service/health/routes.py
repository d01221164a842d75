"""Open to anyone who can reach the service, so they say nothing of any project."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from audit_migrations import is_current
from audit_service.errors import RETRY_SOON, ServiceError
from audit_service.health.metrics import JobMetrics
from audit_service.http.specification import problems
from audit_service.runtime import Runtime
from decision_audit.schema.base import Output

router = APIRouter(tags=["Health"])


class Health(Output):
    status: Literal["ok"]


@router.get("/healthz")
async def check_liveness() -> Health:
    """The process is up."""
    return Health(status="ok")


@router.get("/readyz", responses=problems(503))
def check_readiness(request: Request) -> Health:
    """The database is migrated and the storage answers. Redis is left out: jobs run without it."""
    runtime: Runtime = request.app.state.runtime
    if not is_current(runtime.database.engine):
        raise ServiceError(503, "unavailable", "The database needs `decision-audit migrate`.", RETRY_SOON)
    try:
        runtime.storage.check()
    except Exception as error:
        raise ServiceError(503, "unavailable", "The file storage cannot be reached.", RETRY_SOON) from error
    return Health(status="ok")


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, **problems(503)})
def get_metrics(request: Request) -> Response:
    """For Prometheus."""
    text = generate_latest() + generate_latest(JobMetrics(request.app.state.runtime))
    return Response(text, media_type=CONTENT_TYPE_LATEST)
