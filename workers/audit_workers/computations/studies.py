from audit_workers.computations.snapshots import snapshot
from audit_workers.task import Outcome, Progress, Task
from decision_audit.schema.study import StudyPart, StudyRequest
from decision_audit.studies.run import count_parts, run_part, summarise


def run_study(task: Task, progress: Progress) -> Outcome:
    """Runs twice: first to split the study, and then to sum up its parts."""
    request = StudyRequest.model_validate(task.request)
    if not task.parts:
        count = count_parts(request, snapshot(task, "dataset"))
        return Outcome(parts=[{"study": task.request, "index": index} for index in range(count)])
    result = summarise(request, [StudyPart.model_validate(part) for part in task.parts])
    return Outcome({"summary": result.summary}, result.model_dump(mode="json"))


def run_study_part(task: Task, progress: Progress) -> Outcome:
    request = StudyRequest.model_validate(task.request["study"])
    part = run_part(request, snapshot(task, "dataset"), task.request["index"])
    return Outcome(result=part.model_dump(mode="json"))
