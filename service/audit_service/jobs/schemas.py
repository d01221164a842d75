from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field

from audit_service.errors import Problem
from audit_service.jobs.models import Job, Status
from decision_audit.schema.base import Output

EXAMPLE_DATASET = "dataset_0661e8b3a2c4d05f3a9c17be"
DatasetId = Annotated[str, Field(min_length=1, max_length=100, examples=[EXAMPLE_DATASET])]


class Progress(Output):
    stage: str
    fraction: float


class JobState(Output):
    id: str
    status: Status
    progress: Progress
    error: Problem | None = None
    """Why it failed."""
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None

    @classmethod
    def of(cls, job: Job) -> Self:
        """A subclass picks the further fields that it declares from these."""
        fields: dict[str, Any] = {
            "id": job.id,
            "status": job.status,
            "progress": {"stage": job.stage, "fraction": job.fraction},
            "error": job.error,
            "created_at": job.created_at,
            "started_at": job.started_at,
            "finished_at": job.finished_at,
            "series": job.series,
            **{f"{role}_id": job_id for role, job_id in job.inputs.items()},
        }
        return cls.model_validate(fields | job.summary)
