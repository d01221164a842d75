"""The first screen: what to do, how sure that is, and what it is worth."""

from decision_audit.report.audit.terms import lead, value_unit
from decision_audit.report.candidates import PEOPLE, title
from decision_audit.report.numbers import middle, span, times
from decision_audit.report.outline import Evidence, Opening, Stat
from decision_audit.schema.base import Interval
from decision_audit.schema.request import BASELINES
from decision_audit.schema.result import AuditResult
from decision_audit.wording import describe

SOURCES = {"observational": "a log of {:,} rows", "experimental": "an experiment of {:,} rows"}
EVIDENCE = {
    "clear": (3, "Clear evidence", "A randomized experiment backs this."),
    "leaning": (2, "Leaning", "The best choice on this data, but the experiment does not settle it."),
    "untested": (1, "Untested", "This rests on the log alone, which can be wrong even about the direction."),
    "void": (0, "No verdict", "Do not act on the figures in this report."),
}


def opening(result: AuditResult) -> Opening:
    verdict, provenance = result.verdict, result.provenance
    columns = provenance.request.columns
    sizes = {str(name): source.rows for name, source in provenance.sources.items()}
    sources = " and ".join(words.format(sizes[name]) for name, words in SOURCES.items() if name in sizes)
    level = verdict.evidence if verdict.deploy else "void"
    paragraphs = {"Why": verdict.summary.removeprefix(verdict.headline).strip()}
    if verdict.deploy and result.experiment_plan:
        paragraphs["Next experiment"] = result.experiment_plan.summary
    return Opening(
        kind="Decision audit",
        subject=f"The effect of {_treatment(result)} on `{columns.outcome}`, from {sources}",
        headline=verdict.headline,
        evidence=Evidence(level, *EVIDENCE[level]),
        stats=_stats(result, verdict.deploy) if verdict.deploy else [],
        paragraphs=paragraphs,
    )


def _treatment(result: AuditResult) -> str:
    """An arm's label says more than its column's name, unless it is a mere yes."""
    columns = result.provenance.request.columns
    nameless = str(columns.treated).lower() in ("none", "1", "true", "yes", "treated", "treatment")
    return f"`{columns.treatment if nameless else columns.treated}`"


def _stats(result: AuditResult, chosen: str) -> list[Stat]:
    values = {candidate.name: candidate.value for candidate in result.candidates}
    blanket = "everyone" if "everyone" in values else "random"
    best_ranking = max(values.keys() - set(BASELINES), key=lambda name: (values[name].estimate, name))
    each = f"per {PEOPLE:,} people"

    def stat(label: str, value: Interval, people: int = PEOPLE) -> Stat:
        total = times(value, people)
        doubt = "95% interval" if result.verdict.evidence != "untested" else "If the log is right,"
        return Stat(label, middle(total), value_unit(result), f"{doubt} {span(total)}")

    if chosen == "nobody":
        return [stat(f"{title(name)} instead, {each}", values[name]) for name in (blanket, best_ranking)]
    stats = [stat(f"Gain over treating nobody, {each}", values[chosen])]
    if population := result.provenance.request.population_size:
        stats.append(stat(f"The same over all {population:,} people", values[chosen], population))
    if chosen in BASELINES:
        return [*stats, stat(f"What targeting would add, {each}", lead(result, best_ranking, chosen))]
    return [*stats, stat(f"Gain over {describe(blanket)}, {each}", lead(result, chosen, blanket))]
