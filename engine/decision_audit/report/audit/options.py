"""What each candidate is worth, and how well each ranks people."""

from decision_audit.numerals import largest, middle, share_tick, span
from decision_audit.report.audit import terms
from decision_audit.report.audit.depth import depth
from decision_audit.report.audit.simple_rule import simple_rule
from decision_audit.report.candidates import colour, title
from decision_audit.report.charts.axis import Axis
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.outline import Chapter, Figure, Text
from decision_audit.schema.judgement import Candidate, UpliftCurve
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import chance, describe, limit_name, percent


def options(result: AuditResult) -> Chapter:
    warning = ""
    if not result.verdict.deploy:
        warning = "There is no verdict, so the values in this report are no guide to whom to treat."
    elif result.uplift_curves.basis == "model":
        warning = "These estimates come from the log. Their intervals cover chance, but not what the log missed."
    figures = [_candidates(result), _head_to_head(result), simple_rule(result), depth(result), _uplift_curves(result)]
    return Chapter("options", "What is each option worth?", list(filter(None, figures)), warning)


def _candidates(result: AuditResult) -> Figure:
    request, shown = result.provenance.request, terms.shown(result)
    measure = Measure.of_value(request)

    def row(candidate: Candidate) -> Row:
        name, notes = candidate.name, [f"Treats {percent(candidate.treated_share)}"]
        notes += [f"breaks {limit_name(limit)}" for limit in candidate.broken_limits]
        if candidate.chance_best and result.verdict.deploy and not candidate.broken_limits:
            notes.append(f"{chance(candidate.chance_best)} chance of being best")
        tag = "Verdict" if name == result.verdict.deploy else ""
        return Row(title(name, request), measure.scaled(candidate.value), " · ".join(notes), colour(name), tag)

    reading = "Each dot is the gain over treating nobody, and its bar the 95% interval: further right is better."
    if hidden := sum(each not in shown and each.name != "random" for each in result.candidates):
        reading += (
            f" The rules that give just one of the {hidden} weakest arms are not shown."
            if hidden > 1
            else " The rule that gives just the weakest arm is not shown."
        )
    chart = RowChart(measure.caption("Gain"), [row(candidate) for candidate in shown])
    return Figure("The candidates", reading, [chart, *map(Text, reservations(result))])


def reservations(result: AuditResult) -> list[str]:
    """Why the verdict is not simply the highest number among the candidates."""
    chosen, request, said = terms.chosen(result), result.provenance.request, []
    if not chosen:
        return []
    measure = Measure.of_value(request)
    ahead = [
        each
        for each in result.candidates
        if (each.value.estimate > chosen.value.estimate or (each.chance_best or 0) > (chosen.chance_best or 0))
        and not each.broken_limits
        and largest(terms.lead(result, each.name, chosen.name))
    ]
    if ahead:
        leader = max(ahead, key=lambda each: (each.chance_best or 0, each.value.estimate))
        said.append(
            f"{title(leader.name, request)} looks better by these measurements alone. The verdict still goes to "
            f"{describe(chosen.name, request)}, because a lead of that size is usually luck."
        )
    if (value := result.verdict.value) and measure.numbers(value) != measure.numbers(chosen.value):
        said.append(
            "These figures are as measured. The best of several is partly lucky, and allowing for that, the verdict "
            f"expects {measure.in_words(value, signed=True)}."
        )
    return said


def _head_to_head(result: AuditResult) -> Figure | None:
    request, first = result.provenance.request, result.verdict.deploy or result.candidates[0].name
    verdict, measure, rows, allowed = result.verdict, Measure.of_value(request), [], []
    if first == "nobody" or len(result.candidates) == 2:  # the chart above has said it all
        return None
    for rival in (each.name for each in terms.shown(result) if each.name != first):
        gap = terms.lead(result, first, rival)
        standing = "Ahead" if gap.low > 0 else "Behind" if gap.high < 0 else "Too close to call"
        if rival == verdict.rival and verdict.lead and largest(gap):
            if verdict.lead.low <= 0 < gap.low:
                standing = "Ahead as measured, but that may be luck"
            if measure.numbers(verdict.lead) != measure.numbers(gap):
                allowed.append(
                    Text(
                        "The best of several is partly lucky. Allowing for that, the verdict puts its lead over "
                        f"{describe(rival, request)} at {measure.in_words(verdict.lead, signed=True)}."
                    )
                )
        note = standing if largest(gap) else "The same decisions"
        rows.append(Row(f"Against {describe(rival, request)}", measure.scaled(gap), note, colour(rival)))
    return Figure(
        "Head to head",
        f"How far {describe(first, request)} leads each rival, as measured on the same people. A bar across zero is "
        "too close to call.",
        [RowChart(measure.caption("Lead"), rows), *allowed],
    )


def _uplift_curves(result: AuditResult) -> Figure | None:
    request, shares = result.provenance.request, {each.name: each.treated_share for each in result.candidates}
    measure = Measure.of_improvement(request)

    def panel(curve: UpliftCurve) -> Panel:
        name, area = curve.candidate, measure.scaled(curve.excess_area)
        gains = {at.fraction: measure.scaled(at.gain) for at in curve.points}
        at_random = Line("At random", {0: 0, 1: gains[1].estimate}, "ink", "dotted")
        return Panel(
            [Line("By this ranking", gains, colour(name)), at_random],
            Axis(0, 1, label=share_tick),
            f"Share of {'the eligible ' * bool(request.policy.eligible)}people treated, best first",
            title(name, request),
            f"Average height above the dotted line: {middle(area)} ({span(area)})",
            None if request.policy.eligible else Marker(shares[name], f"treats {percent(shares[name])}"),
            x_words=share_tick,
        )

    reading = (
        "The further a curve and its 95% band rise above the dotted line of random choice, the better that ranking "
        "finds the people who respond."
    )
    reading += " Each person gets the arm that is expected to move them most." * terms.has_several_arms(result)
    panels = [panel(curve) for curve in result.uplift_curves.curves]
    chart = LineChart(measure.caption("Gain before costs"), panels, legend=False)
    return Figure("Uplift curves", reading, [chart]) if panels else None
