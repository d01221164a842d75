from audit_service.files.names import CAMPAIGN_FILE, RULE_FILE
from audit_service.follow_ups.plan import Plan, role
from audit_workers.computations.audits import outcome_of
from audit_workers.computations.snapshots import snapshot
from audit_workers.task import Outcome, Progress, Task
from decision_audit.campaigns.history import History, Sent
from decision_audit.data.tables import Snapshot
from decision_audit.deployment.campaign import Campaign
from decision_audit.deployment.frozen import Deployment
from decision_audit.pipeline import run_follow_up


def follow_up(task: Task, progress: Progress) -> Outcome:
    plan = Plan.model_validate(task.request)

    def table(name: str) -> Snapshot | None:
        return snapshot(task, name) if name in task.inputs else None

    def read(age: int) -> Sent:
        outcomes = snapshot(task, role("dataset", age))
        if (frozen := role("deployment", age)) in task.inputs:
            return Sent.of(Deployment.load(task.fetch(frozen, RULE_FILE)), outcomes, None, plan.campaigns[age])
        campaign = Campaign.read(task.fetch(role("score", age), CAMPAIGN_FILE))
        return Sent(campaign, outcomes, table(role("table", age)), plan.campaigns[age])

    sent, *earlier = map(read, range(len(plan.campaigns)))
    first = plan.first or sent.campaign.terms.request
    history = History(first, table("observational"), table("experimental"), tuple(earlier[::-1]), tuple(plan.lost))
    return outcome_of(run_follow_up(sent, history, progress=progress), task)
