from pydantic import ConfigDict

from audit_service.jobs.schemas import EXAMPLE_DATASET, DatasetId
from audit_service.series.schemas import SeriesName
from decision_audit.schema.base import Input, Name
from decision_audit.schema.follow_up import FollowUpRequest


class _Labels(Input):
    name: Name | None = None
    """Heads the report."""
    series: SeriesName | None = None
    """By default that of the audit whose rule was in use."""


class NewFollowUp(_Labels, FollowUpRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"dataset_id": EXAMPLE_DATASET, "absent_means_zero": True}]}
    )

    dataset_id: DatasetId
    """The id and the outcomes of the people on the list, in any order."""
    table_id: DatasetId | None = None
    """The table that was scored, uploaded again. Needed only if its data set has been deleted."""


class NewDeploymentFollowUp(_Labels):
    model_config = ConfigDict(json_schema_extra={"examples": [{"dataset_id": EXAMPLE_DATASET}]})

    dataset_id: DatasetId
    """Everyone whom the deployment decided for: the columns as it read them then, and the outcomes."""
    absent_means_zero: bool | None = None
    """Needed where an outcome is blank. True counts it as zero, and false leaves that person out as unknown."""
