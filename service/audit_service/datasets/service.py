from sqlalchemy.orm import Session

from audit_service.datasets.schemas import NewDataset
from audit_service.jobs.models import Job, Kind
from audit_service.jobs.service import find_succeeded, new_job
from decision_audit.schema.profile import TableProfile

SNAPSHOT_FILE = "snapshot.parquet"


def new_referenced_dataset(project: str, source: NewDataset) -> Job:
    request = source.model_dump(mode="json", include=set(NewDataset.model_fields))
    shown = source.redacted().model_dump(mode="json", include={"reference"})
    return new_job(project, Kind.DATASET, request, summary=shown)


def find_profile(session: Session, project: str, dataset_id: str) -> TableProfile:
    return TableProfile.model_validate(find_succeeded(session, project, Kind.DATASET, dataset_id).summary)
