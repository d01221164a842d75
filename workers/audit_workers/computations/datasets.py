import hashlib

from audit_service.datasets.schemas import NewDataset
from audit_service.datasets.service import SNAPSHOT_FILE
from audit_service.files.storage import Storage
from audit_service.jobs.models import upload_name
from audit_service.references.snapshot import write_reference_snapshot
from audit_workers.task import Outcome, Progress, Task
from decision_audit.intake.snapshot import write_snapshot
from decision_audit.schema.intake import ReadOptions


def take_snapshot(task: Task, progress: Progress) -> Outcome:
    snapshot, limits = task.scratch / SNAPSHOT_FILE, task.settings.intake
    progress("reading", 0.1)
    if "reference" in task.request:
        source, grants = NewDataset.model_validate(task.request), task.settings.grants_of(task.project)
        profile = write_reference_snapshot(source.reference, grants, snapshot, source.options, limits)
    else:
        upload = Storage(task.settings).fetch(upload_name(task.job_id), task.scratch)
        profile = write_snapshot(upload, snapshot, ReadOptions.model_validate(task.request["options"]), limits)
    progress("storing", 0.9)
    with snapshot.open("rb") as file:
        content_hash = hashlib.file_digest(file, "sha256").hexdigest()
    return Outcome(profile.model_dump() | {"content_hash": content_hash}, files=[snapshot])
