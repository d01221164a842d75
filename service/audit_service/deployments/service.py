import hashlib

from sqlalchemy.orm import Session

from audit_service.deployments.models import NOUN, DeploymentRow
from audit_service.files.names import MODEL_FILE, rule_file
from audit_service.files.trash import forget
from audit_service.http.idempotency import Creator
from audit_service.jobs.kinds import Kind
from audit_service.jobs.service import find_succeeded
from audit_service.projects import add_within_limit
from audit_service.runtime import Runtime
from audit_service.storing import store_with_row
from audit_service.tables import new_id
from decision_audit.schema.deployment import DeploymentRequest

MOST_DEPLOYMENTS = 1_000


def create_deployment(creation: Creator, audit_id: str, request: DeploymentRequest) -> DeploymentRow:
    """Returns a new one, or the one that the idempotency key has already made."""
    runtime, project = creation.context.runtime, creation.context.project
    row, asked = DeploymentRow(id=new_id(NOUN), project=project, audit_id=audit_id), [audit_id, request.model_dump()]
    # A repeat is answered also when the audit has gone.
    if earlier := creation.repeated(row, asked):
        return earlier
    content = _freeze(runtime, row, request)

    def add(session: Session) -> None:
        add_within_limit(session, row, MOST_DEPLOYMENTS)
        forget(session, row.id)

    return store_with_row(runtime, row, rule_file(row.id), [content], lambda: creation.once(row, asked, add))


def _freeze(runtime: Runtime, row: DeploymentRow, request: DeploymentRequest) -> bytes:
    """Fills in the row, and returns its file."""
    from decision_audit.deployment.freezing import freeze, summarize  # It loads pandas, which no other call needs.
    from decision_audit.deployment.scorer import Scorer

    with runtime.read() as session:
        audit = find_succeeded(session, row.project, Kind.AUDIT, row.audit_id)
    with runtime.open_file(f"{audit.folder}/{MODEL_FILE}") as file:
        frozen = freeze(Scorer.from_json(file.read()), request, row.id)
    content = frozen.to_json().encode()
    row.series, row.request = audit.series, frozen.request.model_dump()
    row.summary = summarize(frozen).model_dump(mode="json")
    row.content_hash = hashlib.sha256(content).hexdigest()
    return content
