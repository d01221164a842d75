from audit_service.files.names import SNAPSHOT_FILE
from audit_workers.task import Task
from decision_audit.data.tables import Snapshot


def snapshot(task: Task, role: str) -> Snapshot:
    """A data set that the job reads, with its hash, which spares the engine a pass over the file."""
    return Snapshot(task.fetch(role, SNAPSHOT_FILE), task.content_hashes.get(role))
