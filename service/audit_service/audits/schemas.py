from pydantic import ConfigDict

from audit_service.http.paging import Page
from audit_service.jobs.schemas import EXAMPLE_DATASET, DatasetId, JobState
from audit_service.series.schemas import SeriesName
from audit_service.tables import Document
from decision_audit.schema.judgement import Verdict
from decision_audit.schema.request import AuditRequest, ExperimentSource, LogSource

EXAMPLE_SETTINGS: Document = {
    "columns": {
        "treatment": "segment",
        "control": "No E-Mail",
        "treated": "Womens E-Mail",
        "outcome": "visit",
        "features": ["recency", "history"],
        "id": "customer",
    },
    "policy": {"kind": "top_fraction", "fraction": 0.3},
    "population_size": 1_000_000,
}


class LogDataset(LogSource):
    dataset_id: DatasetId


class ExperimentDataset(ExperimentSource):
    dataset_id: DatasetId


class NewAudit(AuditRequest):
    """Either data set may be left out."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "observational": {"dataset_id": EXAMPLE_DATASET},
                    "experimental": {"dataset_id": "dataset_0661e8b3a2f11c0d84e2b6a9"},
                    **EXAMPLE_SETTINGS,
                }
            ]
        }
    )

    observational: LogDataset | None = None
    experimental: ExperimentDataset | None = None
    series: SeriesName | None = None
    """Audits that name the same series form a history."""


class Audit(JobState):
    observational_id: str | None = None
    experimental_id: str | None = None
    series: str | None = None
    verdict: Verdict | None = None
    """Once it has succeeded."""


class AuditPage(Page[Audit]):
    pass
