"""Removing from a result of release 0.1.0 the values that only a few people share.

It quotes such values in one place: the finding `other_arms` lists whatever else the treatment's column held.
"""

import re

from sqlalchemy.orm import Session

from audit_service.files.names import SNAPSHOT_FILE
from audit_service.jobs.models import Job
from audit_service.runtime import Runtime
from decision_audit.names import listing, match_column

LISTED = re.compile(r"(?<= also holds ).*(?=\. Those rows were left out\.$)", re.DOTALL)
FEWEST_ROWS = 10


def withhold_rare_labels(runtime: Runtime, session: Session, audit: Job) -> None:
    """A label stays if the audit's data sets still show that it is common."""
    assert audit.result
    findings = []
    for finding in audit.result["checks"]:
        if finding["code"] == "other_arms" and (listed := LISTED.search(message := finding["message"])):
            quoted, common = re.findall(r"`(.*?)`", listed[0], re.DOTALL), _common_labels(runtime, session, audit)
            if not common.issuperset(quoted):
                kept = listing(label for label in quoted if label in common)
                said = f"{kept}, among other labels" if kept else "other labels"
                finding = finding | {"message": message[: listed.start()] + said + message[listed.end() :]}
        findings.append(finding)
    audit.result = audit.result | {"checks": findings}


def _common_labels(runtime: Runtime, session: Session, audit: Job) -> set[str]:
    from pyarrow import ArrowException, parquet  # slow to import, and seldom needed

    treatment, common = audit.request["columns"]["treatment"], set()
    for dataset in filter(None, (session.get(Job, dataset_id) for dataset_id in audit.inputs.values())):
        try:
            with runtime.storage.open(f"{dataset.folder}/{SNAPSHOT_FILE}") as file:
                snapshot = parquet.ParquetFile(file)
                column = match_column(treatment, snapshot.schema_arrow.names, "the data set")
                counts = snapshot.read([column]).column(0).value_counts().to_pylist()
        except (OSError, ArrowException):
            runtime.verify_storage()
            continue
        common |= {str(each["values"]) for each in counts if each["counts"] >= FEWEST_ROWS}
    return common
