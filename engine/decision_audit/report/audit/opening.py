"""The first screen: what to do, what it gains, how sure that is, and the next step."""

from decision_audit.numerals import largest
from decision_audit.report.audit import terms
from decision_audit.report.candidates import title
from decision_audit.report.outline import Evidence, Identity, Opening, Stat
from decision_audit.schema.base import Interval
from decision_audit.schema.judgement import Candidate, Verdict
from decision_audit.schema.request import plain_rule
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import advice, chance, describe, names_an_offer

SOURCES = {"observational": "a log of {:,} rows", "experimental": "an experiment of {:,} rows"}
EVIDENCE = {
    "clear": (3, "Clear evidence", "A randomized experiment backs this."),
    "leaning": (2, "Leaning", "This is the best bet, but the experiment does not settle it."),
    "untested": (1, "Untested", "This rests on the log alone, which can get even the direction wrong."),
    "void": (0, "No verdict", "The cause is given below."),
}
WITHOUT_A_PLAN = {
    "clear": "Go ahead.",
    "leaning": "Go ahead, but keep testing: leave a small share of the decisions to chance, and audit again.",
    "untested": "Test this before you rely on it: leave a share of the decisions to chance, and audit again.",
    "void": "Run a randomized experiment, and audit that.",
}
NO_TEST_PAYS = {
    "clear": "Go ahead.",
    "leaning": "Go ahead.",
    "untested": "Go ahead if you can bear the risk.",
    "void": "Only an experiment could settle this.",
}


def opening(result: AuditResult, identity: Identity) -> Opening:
    verdict, provenance, chosen = result.verdict, result.provenance, terms.chosen(result)
    sizes = {str(name): source.rows for name, source in provenance.sources.items()}
    sources = " and ".join(words.format(sizes[name]) for name, words in SOURCES.items() if name in sizes)
    return Opening(
        kind="Decision audit",
        subject=f"The effect of {_treatment(result)} on `{provenance.request.columns.outcome}`, from {sources}",
        headline=verdict.headline,
        evidence=evidence_of(verdict),
        stats=_stats(result, chosen) if chosen else [],
        next_step=next_step(result),
        paragraphs={"Why": verdict.summary.removeprefix(verdict.headline).strip()}
        | ({"The last campaign": result.follow_up.summary} if result.follow_up else {}),
        identity=identity,
    )


def next_step(result: AuditResult) -> str:
    plan, request = result.experiment_plan, result.provenance.request
    if any(finding.severity == "critical" for finding in result.checks):
        return "Put right what the critical finding names, and audit again."
    if not plan:
        return _for_the_verdict(WITHOUT_A_PLAN, result)
    said = advice(plan, request, result.main_arm)
    if not plan.advised:
        return f"{_for_the_verdict(NO_TEST_PAYS, result)} {said}"
    others = " Follow the verdict for everyone else." * bool(result.verdict.deploy)
    return f"{said} The chance that this pays is {chance(plan.advised.chance_pays)}.{others}"


def _for_the_verdict(steps: dict[str, str], result: AuditResult) -> str:
    step = steps[evidence_of(result.verdict).level]
    return step.replace("Go ahead", "Hold the treatment back") if result.verdict.deploy == "nobody" else step


def evidence_of(verdict: Verdict) -> Evidence:
    level = verdict.evidence if verdict.deploy else "void"
    return Evidence(level, *EVIDENCE[level])


def gain_stat(label: str, value: Interval, measure: Measure, *, tested: bool = True) -> Stat:
    estimate, low, high = measure.numbers(value, signed=True)
    detail = f"{'95% interval' if tested else 'If the log is right,'} {low} to {high}"
    return Stat(label, estimate, measure.words, detail if largest(value) else "It comes to the same decisions")


def _treatment(result: AuditResult) -> str:
    """An arm's label says more than its column's name, unless it is a mere yes."""
    columns = result.provenance.request.columns
    if len(labels := columns.treated_labels) > 1:
        return f"{len(labels)} kinds of `{columns.treatment}`"
    return f"`{labels[0] if labels and names_an_offer(labels[0]) else columns.treatment}`"


def _stats(result: AuditResult, chosen: Candidate) -> list[Stat]:
    verdict, request = result.verdict, result.provenance.request
    each_person = Measure.of_value(request)

    def stat(label: str, value: Interval, measure: Measure = each_person) -> Stat:
        return gain_stat(label, value, measure, tested=verdict.evidence != "untested")

    plain, targeted = terms.best(result, plain=True), terms.best(result, plain=False)
    if chosen.name == "nobody":
        return [stat(f"{title(each.name, request)} instead", each.value) for each in (plain, targeted) if each]
    value = verdict.value or chosen.value
    stats = [stat("Gain over treating nobody", value)]
    if request.population_size:
        stats.append(stat("Gain in total", value, each_person.over(request.population_size)))
    if plain_rule(chosen.name):
        if targeted:
            lead = terms.lead(result, targeted.name, chosen.name)
            stats.append(stat(f"What {describe(targeted.name, request)} would add", lead))
    elif verdict.rival and verdict.lead and verdict.rival != "nobody":
        stats.append(stat(f"Gain over {describe(verdict.rival)}", verdict.lead))
    elif plain:
        stats.append(stat(f"Gain over {describe(plain.name)}", terms.lead(result, chosen.name, plain.name)))
    return stats
