from pydantic import ConfigDict

from audit_service.http.paging import Page
from audit_service.jobs.schemas import EXAMPLE_DATASET, DatasetId, JobState
from audit_service.tables import Document
from decision_audit.schema.study import StudyRequest

EXAMPLE: Document = {
    "dataset_id": EXAMPLE_DATASET,
    "design": {
        "kind": "selection",
        "columns": {"treatment": "coupon", "outcome": "purchase", "features": ["age", "orders"]},
        "confounder": "past_spend",
    },
}


class NewStudy(StudyRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    dataset_id: DatasetId


class Study(JobState):
    dataset_id: str
    summary: str | None = None
    """Once it has succeeded."""


class StudyPage(Page[Study]):
    pass
