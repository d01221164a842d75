import hashlib
import signal

from pydantic import TypeAdapter

from audit_service.files.names import SNAPSHOT_FILE, upload_name
from audit_service.references.schema import Reference
from audit_service.references.snapshot import write_reference_snapshot
from audit_workers.task import STOP_SIGNAL, Outcome, Progress, Task
from decision_audit.intake.snapshot import write_snapshot
from decision_audit.schema.intake import ReadOptions
from decision_audit.schema.profile import TableProfile

REFERENCE: TypeAdapter[Reference] = TypeAdapter(Reference)


def read_upload(task: Task, progress: Progress) -> Outcome:
    progress("reading", 0.1)
    upload, options = task.fetch_stored(upload_name(task.job_id)), ReadOptions.model_validate(task.request["options"])
    return _outcome(task, progress, write_snapshot(upload, task.scratch / SNAPSHOT_FILE, options, task.settings.intake))


def read_reference(task: Task, progress: Progress) -> Outcome:
    # Interrupted, a database's driver cancels its query.
    signal.signal(STOP_SIGNAL, signal.default_int_handler)
    progress("reading", 0.1)
    reference, options = REFERENCE.validate_python(task.request["reference"]), ReadOptions(**task.request["options"])
    grants = task.settings.grants_of(task.project)
    snapshot, limits = task.scratch / SNAPSHOT_FILE, task.settings.intake
    return _outcome(task, progress, write_reference_snapshot(reference, grants, snapshot, options, limits))


def _outcome(task: Task, progress: Progress, profile: TableProfile) -> Outcome:
    snapshot = task.scratch / SNAPSHOT_FILE
    progress("storing", 0.9)
    with snapshot.open("rb") as file:
        content_hash = hashlib.file_digest(file, "sha256").hexdigest()
    return Outcome(profile.model_dump() | {"content_hash": content_hash}, files=[snapshot])
