"""The request and the tables with which a campaign is audited as the next experiment."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from decision_audit.campaigns.history import History, Sent
from decision_audit.campaigns.parts import Part, campaign_part, experiment_part
from decision_audit.campaigns.pooling import log_beside, pooled_experiment
from decision_audit.data.tables import TableReader
from decision_audit.data.values import label_key
from decision_audit.names import has_column, in_a_row, listing
from decision_audit.preflight import TITLES
from decision_audit.preflight_follow_up import MOST_CAMPAIGNS, paid_outcomes
from decision_audit.schema.findings import Finding
from decision_audit.schema.policy import money_columns
from decision_audit.schema.request import LAST_RULE, AuditRequest, plain_rule


@dataclass(frozen=True)
class NextAudit:
    request: AuditRequest
    readers: dict[str, TableReader]
    latest: Part  # its rows are the experiment's last
    findings: list[Finding]


def next_audit(sent: Sent, history: History) -> NextAudit:
    first, used = history.request, sent.campaign.terms.request
    arms, features = used.columns.arms, first.columns.features
    latest = campaign_part(sent, first, arms, everyone=True)
    if lacking := [name for name in features if not latest.has(name)]:
        request = _request(sent, first, [latest], features=[], log=False)
        readers = {"experimental": pooled_experiment(request, [latest], sent.campaign)}
        return NextAudit(request, readers, latest, [_without_features(sent, lacking)])

    lost, parts = list(history.lost), []
    needed = [*features, *paid_outcomes(used), *money_columns(used.policy)]
    earlier: list[Callable[[], Part]] = [
        partial(campaign_part, each, first, arms) for each in history.campaigns[-(MOST_CAMPAIGNS - 1) :]
    ]
    if history.experimental is not None:
        earlier.insert(0, partial(experiment_part, history.experimental, first, arms))
    for part in (read() for read in earlier):
        if absent := [name for name in needed if not part.has(name)]:
            lost.append(f"earlier rows without {listing(absent, 3)}")
        else:
            parts.append(part)
    parts.append(latest)
    log = None if history.observational is None else TableReader(history.observational, TITLES["observational"])
    if log and (absent := [name for name in needed if not has_column(name, log.names)]):
        log, lost = None, [*lost, f"the log, which has no {listing(absent, 3)}"]

    request = _request(sent, first, parts, features=features, log=bool(log and first.observational))
    readers = {"experimental": pooled_experiment(request, parts, sent.campaign)}
    if log and request.observational:
        readers["observational"] = log_beside(request, first, log)
    message = f"The new models could not learn from {in_a_row(list(dict.fromkeys(lost)))}."
    findings = [Finding(code="evidence_left_out", severity="info", message=message)] if lost else []
    return NextAudit(request, readers, latest, findings)


def _request(sent: Sent, first: AuditRequest, parts: list[Part], *, features: list[str], log: bool) -> AuditRequest:
    """The first audit's, under the list's own policy and arms. Optional columns stay if every period has them."""
    used, before = sent.campaign.terms.request, first.columns
    arms, in_use = used.columns.arms, sent.campaign.terms.candidate

    def everywhere(names: list[str]) -> list[str]:
        return [name for name in names if all(part.has(name) for part in parts)]

    def complete(names: list[str]) -> list[str]:
        return [name for name in everywhere(names) if name != LAST_RULE and not parts[-1].column(name).null_count]

    own = {role: complete(getattr(before, role)) for role in ("scores", "effect_scores", "decisions")}
    if not (plain_rule(in_use) or any(in_use in names for names in own.values())):
        own["decisions"] = [*own["decisions"][:19], LAST_RULE]
    taken = [before.treatment, str(used.columns.id), *used.outcomes, *features, *money_columns(used.policy)]
    taken += [*before.supplied, *before.decisions, used.policy.eligible or before.treatment]
    taken += [condition.column for condition in first.observational.where] if first.observational else []

    def new(name: str) -> str:
        names = (name if number == 1 else f"{name} {number}" for number in count(1))
        taken.append(next(each for each in names if not has_column(each, taken)))
        return taken[-1]

    weighted = before.weight or (len(parts) > 1 and not sent.campaign.eligible.all())
    columns = before.model_dump() | own
    columns |= {
        "id": used.columns.id,
        "features": features,
        "control": arms[0],
        "treated": arms[1:],
        "other_outcomes": everywhere(before.other_outcomes),
        "period": new("campaign"),
        "weight": new(before.weight or "weight") if weighted else None,
        "cluster": new(before.cluster) if before.cluster else None,
    }
    return AuditRequest.model_validate(
        used.model_dump()
        | {
            "columns": columns,
            "policy": _priced_for(arms, used.policy.model_dump()),
            "observational": first.observational if log else None,
            "experimental": {"treatment_probability": {arm: new(f"chance of {arm[:200]}") for arm in arms}},
            "drop_incomplete_rows": True,  # an outcome is missing only where the user has said that it is unknown
        }
    )


def _priced_for(arms: list[str], policy: dict[str, Any]) -> dict[str, Any]:
    """Without the prices of arms that were not audited, and so are in no campaign."""
    keys = set(map(label_key, arms))
    for holder, field in ((policy, "cost"), (policy.get("payout") or {}, "amount")):
        if isinstance(prices := holder.get(field), dict):
            holder[field] = {label: price for label, price in prices.items() if label_key(label) in keys}
    return policy


def _without_features(sent: Sent, lacking: list[str]) -> Finding:
    cause = "is no longer there" if sent.table is None else f"has no {listing(lacking, 3)}"
    message = (
        f"The table that was scored {cause}, so no model could learn from this campaign, and only the rule in use and "
        "the plain rules were judged. To learn from it, follow up again with that table."
    )
    return Finding(code="features_missing", severity="warning", message=message)
