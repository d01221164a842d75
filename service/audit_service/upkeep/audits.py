"""Rewriting stored audits in today's form, which keeps no text value that only a few people share."""

import structlog
from sqlalchemy import select

from audit_service.files.names import MODEL_FILE
from audit_service.jobs.kinds import Kind, kinds_like
from audit_service.jobs.models import Job
from audit_service.runtime import Runtime
from audit_service.state import read_state, write_state
from audit_service.upkeep.results import withhold_rare_labels

# The id of the last audit done. A migration that changes the format sets it to "", and it is removed at the end.
PROGRESS = "models upgraded up to"

log = structlog.get_logger()


def upgrade_audits(runtime: Runtime) -> None:
    while True:
        # One audit a transaction: the lock keeps two upgrades apart, and an interruption loses one step at most.
        with runtime.database.write(":models", patient=True) as session:
            if (done := read_state(session, PROGRESS)) is None:
                return
            later = select(Job).where(Job.kind.in_(kinds_like(Kind.AUDIT)), Job.status == "succeeded", Job.id > done)
            if audit := session.scalar(later.order_by(Job.id).limit(1).with_for_update()):
                _upgrade_model(runtime, audit)
                withhold_rare_labels(runtime, session, audit)
            write_state(session, PROGRESS, audit.id if audit else None)
        if not audit:
            runtime.database.erase_deleted()


def _upgrade_model(runtime: Runtime, audit: Job) -> None:
    from decision_audit.deployment.formats import upgraded  # slow to import, and seldom needed

    name = f"{audit.folder}/{MODEL_FILE}"
    try:
        text = upgraded(runtime.storage.read(name).decode())
    except (FileNotFoundError, ValueError) as error:
        runtime.verify_storage()
        log.warning("model missing or damaged; run `decision-audit check`", job_id=audit.id, exc_info=error)
        return
    if text is not None:
        runtime.storage.replace(name, text.encode())
    runtime.storage.remove_earlier_versions(name)
