"""The choice in plain words, held back by whatever the checks and tests found (the paper's section 7.1)."""

from decision_audit.evaluation.contest import Contest
from decision_audit.schema.findings import Finding
from decision_audit.schema.judgement import Verdict
from decision_audit.schema.log_trust import Diagnostics
from decision_audit.schema.request import AuditRequest
from decision_audit.sections.choice import Choice
from decision_audit.wording import describe, gains, goal, percent, sentence

# After these findings the experiment's intervals cannot be taken at their word, so no verdict is `clear`.
UNSETTLING = {
    "sample_ratio_mismatch",
    "uneven_missing_outcomes",
    "few_events",
    "few_rows_decide",
    "harmful_effect",
    "assignment_imbalance",
}
QUOTED = UNSETTLING | {"rows_set_aside", "log_unusable"}


def verdict(
    request: AuditRequest, contest: Contest, choice: Choice, diagnostics: Diagnostics | None, findings: list[Finding]
) -> Verdict:
    assumed, tested = goal(request), contest.basis == "experiment"
    reasons = [finding.message for finding in findings if finding.severity == "critical"]
    if not tested and diagnostics and diagnostics.outcome == "fail":
        reasons.append(f"{diagnostics.reason} A small experiment would settle it.")
    if reasons:
        headline = "Nothing can be recommended from this data."
        summary = " ".join([headline, *reasons, f"This assumes that {assumed}."])
        return Verdict(deploy=None, evidence="untested", headline=headline, summary=summary, goal=assumed)

    caveats = [finding for finding in findings if finding.code in QUOTED]
    clear = choice.clear and not any(finding.code in UNSETTLING for finding in caveats)
    headline = _headline(choice.name, contest)
    body = _tested(request, contest, choice, clear) if tested else _untested(request, contest, choice, diagnostics)
    return Verdict(
        deploy=choice.name,
        evidence="untested" if not tested else "clear" if clear else "leaning",
        headline=headline,
        summary=" ".join([headline, *body, *(each.message for each in caveats), f"This assumes that {assumed}."]),
        goal=assumed,
        chance_best=choice.chances.get(choice.name),
        expected_loss=choice.expected_loss,
    )


def _headline(name: str, contest: Contest) -> str:
    share = percent(contest.treated_share(name))
    if name in contest.contenders:
        return f"Treat the {share} of people that {describe(name)} picks."
    return {"everyone": "Treat everyone.", "nobody": "Treat nobody.", "random": f"Treat {share} at random."}[name]


def _tested(request: AuditRequest, contest: Contest, choice: Choice, clear: bool) -> list[str]:
    values, name = contest.values, choice.name
    if name in contest.contenders:
        plain = contest.best_plain
        lead = (values[name] - values[plain]).interval()
        said = [f"Against {describe(plain)}, the best rule that needs no model, that {gains(lead, request)}."]
        doubt = "The evidence leans this way but is not firm."
        if lead.estimate <= 0:
            doubt = "That is within noise, and the model is still expected to do better."
    else:
        rival = contest.untargeted[1]
        said = [
            "Targeting shows no reliable gain over that.",
            f"Against treating nobody, {describe(rival)} {gains(values[rival].interval(), request)}.",
        ]
        doubt = "The evidence is not firm: more data could change this."
    said.append("The experiment shows this clearly." if clear else doubt)
    return said + ([_log_against_experiment(contest)] if {"om", "em"} <= values.keys() else [])


def _log_against_experiment(contest: Contest) -> str:
    gap = (contest.values["om"] - contest.values["em"]).interval()
    if gap.low <= 0 <= gap.high:
        return f"The experiment cannot tell {describe('om')} from {describe('em')}."
    better, worse = ("om", "em") if gap.low > 0 else ("em", "om")
    return f"{sentence(describe(better))} beats {describe(worse)}."


def _untested(request: AuditRequest, contest: Contest, choice: Choice, diagnostics: Diagnostics | None) -> list[str]:
    shown = choice.name if choice.name != "nobody" else contest.untargeted[1]
    gain = gains(contest.values[shown].interval(), request)
    return [
        *([] if choice.name == "om" else ["The log shows no reliable gain from targeting."]),
        f"Taken at face value, the log says that {'this' if shown == 'om' else describe(shown)} {gain}.",
        "No experiment has tested this, and whatever the log did not record can make it wrong, even in sign.",
        *([diagnostics.reason] if diagnostics else []),
    ]
