"""The names of stored files: `JOB/upload`, `JOB/ATTEMPT/FILE` and `DEPLOYMENT/FILE`."""

import re

ID_PATTERN = re.compile(r"[a-z_]+_[0-9a-f]{24}")

SNAPSHOT_FILE, MODEL_FILE, ROWS_FILE = "snapshot.parquet", "model.json", "rows.parquet"
CAMPAIGN_FILE = "campaign.parquet"  # beside the rows of a list that can be followed up
RULE_FILE = "deployment.json"


def upload_name(job_id: str) -> str:
    return f"{job_id}/upload"


def rule_file(deployment_id: str) -> str:
    return f"{deployment_id}/{RULE_FILE}"
