"""The choice in plain words, held back by whatever the checks found (the paper's section 7.1)."""

from decision_audit.evaluation.choice import Choice
from decision_audit.evaluation.claims import is_clear, log_can_tell
from decision_audit.evaluation.evaluation import Evaluation
from decision_audit.names import in_a_row
from decision_audit.schema.findings import Finding
from decision_audit.schema.judgement import BROKEN, Verdict
from decision_audit.schema.request import LAST_RULE, AuditRequest, plain_rule
from decision_audit.wording import (
    chance,
    describe,
    gains,
    goal,
    limit_name,
    names_an_offer,
    percent,
    sentence,
)

# After these findings the experiment's intervals cannot be taken at their word, so no verdict is `clear`.
UNSETTLING = {
    "sample_ratio_mismatch",
    "uneven_missing_outcomes",
    "few_events",
    "few_rows_decide",
    "harmful_effect",
    "assignment_imbalance",
    "treated_share_shifts",
    "effect_changed",
    "effect_differs_by_period",
    "covered_by_log_only",
}
QUOTED = UNSETTLING | {
    "rows_set_aside",
    "log_unusable",
    "arm_set_aside",
    "effect_varies_over_time",
    "effect_may_be_fading",
}
VISIBLE_SHARE, MOST_ARMS_NAMED = 0.005, 4


def verdict(
    request: AuditRequest,
    evaluation: Evaluation,
    choice: Choice,
    findings: list[Finding],
    chances: dict[str, float],
    covers: str,
) -> Verdict:
    assumed, tested = goal(request), evaluation.evidence.tested
    reasons = [finding.message for finding in findings if finding.severity == "critical"]
    if not (reasons or tested or log_can_tell(evaluation, choice)):
        reasons = [_either_sign(request, evaluation, choice)]
    if reasons:
        headline = "Nothing can be recommended from this data."
        summary = " ".join([headline, *reasons, f"This assumes that {assumed}."])
        return Verdict(
            deploy=None, evidence="untested", headline=headline, summary=summary, goal=assumed, covers=covers
        )

    caveats, columns = [finding for finding in findings if finding.code in QUOTED], request.columns
    unsettled = any(finding.code in UNSETTLING for finding in caveats)
    clear = tested and not unsettled and is_clear(evaluation, choice, len(columns.features + columns.supplied))
    headline = _headline(choice.name, evaluation, request)
    body = _tested(request, evaluation, choice, chances, clear) if tested else _untested(request, evaluation, choice)
    if choice.name in columns.supplied + columns.decisions and choice.name != LAST_RULE:
        assumed_too = f" It also assumes that `{choice.name}` was not fitted on these rows, which would flatter it."
    else:
        assumed_too = ""
    body += [
        *_limits(request, evaluation, choice),
        *[covers] * (choice.name != "nobody"),
        *(each.message for each in caveats),
    ]
    targets = choice.name not in evaluation.plain_rules
    return Verdict(
        deploy=choice.name,
        evidence="untested" if not tested else "clear" if clear else "leaning",
        headline=headline,
        summary=" ".join([headline, *body, f"This assumes that {assumed}.{assumed_too}"]),
        goal=assumed,
        value=choice.value.interval(),
        rival=choice.best_plain if targets else None,
        lead=choice.leads[choice.best_plain].interval() if targets else None,
        covers=covers,
    )


def _headline(name: str, evaluation: Evaluation, request: AuditRequest) -> str:
    shares, labels = evaluation.arm_shares(name)[1:], request.columns.arms[1:]
    used = [(share, label) for share, label in zip(shares, labels, strict=True) if share > VISIBLE_SHARE * shares.sum()]
    offers = ""
    if len(used) == 1 and (len(labels) > 1 or names_an_offer(labels[0])):
        offers = f"{',' * (name not in evaluation.plain_rules)} with `{used[0][1]}`"
    elif len(used) > 1:
        used.sort(reverse=True)
        named = len(used) if len(used) <= MOST_ARMS_NAMED else MOST_ARMS_NAMED - 1
        parts = [f"{percent(share)} with `{label}`" for share, label in used[:named]]
        offers = ": " + in_a_row(parts + [f"the rest with {len(used) - named} others"] * (named < len(used)))
    share, rule = percent(min(1, shares.sum())), (plain_rule(name) or [None])[0]
    everyone = "everyone who is eligible" if request.policy.eligible else "everyone"
    who = {"nobody": "nobody", "everyone": everyone, "random": f"{share} at random"}
    if rule:
        return f"Treat {who[rule]}{offers}."
    picker, all_or_nearly = describe(name, request), {"100%": "everyone", "over 99%": "nearly everyone"}
    if share in all_or_nearly:
        how = f"with what {picker} picks for each" if len(used) > 1 else f"as {picker} advises"
        return f"Treat {all_or_nearly[share]}, {how}{offers}."
    whom = "few people (under 1%)" if share == "under 1%" else f"{share} of people"
    return f"Treat the {whom} that {picker} picks{offers}."


def _tested(
    request: AuditRequest, evaluation: Evaluation, choice: Choice, chances: dict[str, float], clear: bool
) -> list[str]:
    values, name = evaluation.values, choice.name
    doubt, explained = "More data could still change the choice.", None
    if name not in evaluation.plain_rules:
        lead = choice.leads[choice.best_plain].interval()
        said = [
            f"Without a model, the best bet would be {describe(choice.best_plain)}. Compared with that, "
            f"{describe(name, request)} {gains(lead, request)}."
        ]
        if lead.estimate <= 0:
            doubt = "A gap that small is probably chance, and all the evidence together still favours the model."
            explained = choice.best_plain
    else:
        said = [f"Picking people one by one shows no reliable gain over {describe(name)}."] * (
            len(values) > len(evaluation.plain_rules)
        )
        if rival := _best_treating_rule(evaluation, choice):
            value = choice.value if rival == name else values[rival]
            said.append(f"Compared with treating nobody, {describe(rival)} {gains(value.interval(), request)}.")
    said.append("The experiment shows this clearly." if clear else doubt)
    luckiest = max(chances, key=chances.__getitem__)
    if chances[luckiest] > max(0.5, chances[name]) and luckiest != explained and not _broken(evaluation, luckiest):
        said.append(f"{sentence(describe(luckiest, request))} measured higher, but a lead that small is usually luck.")
    return said + ([_log_against_experiment(evaluation)] if {"om", "em"} <= values.keys() else [])


def _best_treating_rule(evaluation: Evaluation, choice: Choice) -> str | None:
    if choice.name in choice.plain_rivals[1:]:
        return choice.name
    return max(choice.plain_rivals[1:], key=lambda rule: evaluation.values[rule].mean, default=None)


def _log_against_experiment(evaluation: Evaluation) -> str:
    gap = evaluation.lead("om", "em").interval()
    if gap.low <= 0 <= gap.high:
        return f"{sentence(describe('om'))} and {describe('em')} are too close to call."
    better, worse = ("om", "em") if gap.low > 0 else ("em", "om")
    return f"{sentence(describe(better))} beats {describe(worse)}."


def _untested(request: AuditRequest, evaluation: Evaluation, choice: Choice) -> list[str]:
    shown = choice.name if choice.name != "nobody" else _best_treating_rule(evaluation, choice) or "nobody"
    subject = describe(shown) if shown in evaluation.plain_rules else "this"
    return [
        *["The log shows no reliable gain from picking people one by one."]
        * (choice.name in evaluation.plain_rules and bool(evaluation.rankings)),
        f"Taken at face value, the log says that {subject} {gains(evaluation.values[shown].interval(), request)}.",
        "No experiment has tested this, and whatever the log did not record could turn the answer round.",
    ]


def _either_sign(request: AuditRequest, evaluation: Evaluation, choice: Choice) -> str:
    rule = _best_treating_rule(evaluation, choice) or choice.name
    return (
        f"The log cannot tell whether `{request.columns.treatment}` pays: even at face value, "
        f"{describe(rule, request)} {gains(evaluation.values[rule].interval(), request)}."
    )


def _limits(request: AuditRequest, evaluation: Evaluation, choice: Choice) -> list[str]:
    """The chosen candidate's uncertain limits, and the user's rules that break one."""
    said = [
        f"The verdict aims to keep to {limit_name(use.limit)}, but that depends on how people respond: the "
        f"chance of staying within it is {chance(use.chance_kept)}."
        for use in evaluation.limit_uses[choice.name]
        if use.chance_kept < 0.975
    ]
    for name, value in evaluation.values.items():
        if (broken := _broken(evaluation, name)) and value.mean > choice.value.mean:
            said.append(f"{sentence(describe(name, request))} would earn more, but breaks {limit_name(broken[0])}.")
    return said


def _broken(evaluation: Evaluation, name: str) -> list[str]:
    return [use.limit for use in evaluation.limit_uses[name] if use.chance_kept <= BROKEN]
