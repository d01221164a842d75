"""What following the verdict entails: who gets which arm, what is spent, what else changes, and the limits."""

from dataclasses import replace

from decision_audit.names import fold
from decision_audit.numerals import amount
from decision_audit.report.audit import terms
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.outline import Chapter, Facts, Figure, Note, Notes
from decision_audit.schema.judgement import Candidate, LimitUse
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import chance, limit_name, percent, sentence

SAFE = 0.9


def consequences(result: AuditResult) -> Chapter:
    chosen, figures = terms.chosen(result), []
    if chosen and chosen.treated_share:
        figures = [each for figure in (_arms, _changes, _limits) if (each := figure(result, chosen))]
    return Chapter("consequences", "What does following the verdict involve?", figures)


def _arms(result: AuditResult, chosen: Candidate) -> Figure | None:
    if not terms.has_several_arms(result):
        return None
    (control, untreated), *arms = chosen.arm_shares.items()
    population = result.provenance.request.population_size

    def row(label: str, share: float, colour: str) -> Row:
        return Row(label, share, f"About {amount(round(share * population))} people" if population else "", colour)

    rows = [row(f"`{label}`", share, "combined") for label, share in sorted(arms, key=lambda arm: -arm[1]) if share]
    rows += [row(f"No treatment (`{control}`)", untreated, "plain")] if untreated else []
    reading = "Each person gets at most one of the treatments, which this report calls arms."
    if unused := sum(not share for _, share in arms):
        reading += f" Nobody gets the other {f'{unused} arms' if unused > 1 else 'arm'}."
    return Figure("Who gets what", reading, [RowChart("Share of people", rows, shares=True)])


def _changes(result: AuditResult, chosen: Candidate) -> Figure | None:
    """Without costs or other outcomes, the gain has said it all."""
    request = result.provenance.request
    if not chosen.outcomes or not (chosen.spend or len(chosen.outcomes) > 1 or Measure.of_value(request).net):
        return None
    facts = {
        f"Change in `{name}`": outcome_measure(result, name).in_words(change, signed=True)
        for name, change in chosen.outcomes.items()
    }
    if chosen.spend:
        facts["Costs and payouts"] = Measure.of_money(request).over(request.population_size).in_words(chosen.spend)
    reading = "As measured against treating nobody, and counted over all people, treated or not."
    return Figure("What changes", reading, [Facts(facts)])


def outcome_measure(result: AuditResult, name: str) -> Measure:
    """An outcome keeps one scale throughout the report. Its name stands beside the number, so the unit omits it."""
    request = result.provenance.request
    changes = [arm.effects[name] for arm in result.average_effect.arms if name in arm.effects]
    measure = Measure.of_any_outcome(request, name, changes)
    return replace(measure, noun="") if measure.noun == f"in `{name}`" else measure


def _limits(result: AuditResult, chosen: Candidate) -> Figure | None:
    if result.provenance.request.policy.kind == "top_fraction" and len(chosen.limits) == 1:
        return None  # the headline has said it
    notes = [_limit(result, result.provenance.request, use) for use in chosen.limits]
    reading = "A limit on people or on known costs is always kept. One that depends on how people respond is a target."
    return Figure("Limits", reading, [Notes(notes)]) if notes else None


def _limit(result: AuditResult, request: AuditRequest, use: LimitUse) -> Note:
    if use.limit == "fraction":
        said = f"It treats {percent(use.used.estimate)} of people, and the limit is {percent(use.most)}."
    else:
        if use.limit == "budget":
            verb, measure = "It spends", Measure.of_money(request).over(request.population_size)
        else:
            outcome = next((name for name in request.outcomes if fold(name) == fold(use.limit)), use.limit)
            verb, measure = "It changes that outcome by", outcome_measure(result, outcome)
        used = measure.in_words(use.used, signed=use.limit != "budget")
        said = f"{verb} {used}, and the limit is {measure.number(use.most)}."
    if use.chance_kept < 1:
        said += f" The chance of staying within it is {chance(use.chance_kept)}."
    tone, label = ("info", "Kept") if use.chance_kept == 1 else ("info", "Likely")
    if use.chance_kept < SAFE:
        tone, label = "warning", "At risk"
    return Note(tone, said, sentence(limit_name(use.limit)), label=label)
