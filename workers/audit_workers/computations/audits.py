from pyarrow import parquet

from audit_service.files.names import CAMPAIGN_FILE, MODEL_FILE, ROWS_FILE, rule_file
from audit_workers.computations.snapshots import snapshot
from audit_workers.task import Outcome, Progress, Task
from decision_audit.deployment.frozen import Deployment
from decision_audit.deployment.scorer import Scorer
from decision_audit.pipeline import Audit, audit
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.targets import ScoreRequest


def run_audit(task: Task, progress: Progress) -> Outcome:
    tables = {source: snapshot(task, source) for source in task.inputs}
    finished = audit(
        AuditRequest.model_validate(task.request),
        tables.get("observational"),
        tables.get("experimental"),
        progress=progress,
    )
    return outcome_of(finished, task)


def outcome_of(finished: Audit, task: Task) -> Outcome:
    model = task.scratch / MODEL_FILE
    model.write_text(finished.scorer.to_json(), encoding="utf-8")
    result = finished.result.model_dump(mode="json")
    return Outcome({part: result[part] for part in ("verdict", "follow_up")}, result, [model])


def score_table(task: Task, progress: Progress) -> Outcome:
    table = snapshot(task, "dataset")
    progress("scoring", 0.1)
    if deployment_id := task.request.get("deployment_id"):
        targets = Deployment.load(task.fetch_stored(rule_file(deployment_id))).target_list(table)
    else:
        scorer = Scorer.from_json(task.fetch("audit", MODEL_FILE).read_bytes())
        targets = scorer.score(table, ScoreRequest.model_validate(task.request))
    progress("storing", 0.9)
    rows = task.scratch / ROWS_FILE
    parquet.write_table(targets.rows, rows, use_dictionary=False, write_statistics=False)
    summary = {"summary": targets.summary.model_dump(mode="json")}
    if not targets.campaign:
        return Outcome(summary, files=[rows])
    targets.campaign.write(campaign := task.scratch / CAMPAIGN_FILE)
    return Outcome(summary | {"more_files": [CAMPAIGN_FILE]}, files=[rows, campaign])
