"""What each candidate is worth, how well each ranks, and the average effect."""

from decision_audit.report.audit import terms
from decision_audit.report.candidates import PEOPLE, colour, title
from decision_audit.report.charts.axis import Axis
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.numbers import largest, middle, share_tick, span, times
from decision_audit.report.outline import Chapter, Figure
from decision_audit.schema.judgement import Candidate, UpliftCurve
from decision_audit.schema.result import AuditResult
from decision_audit.wording import chance, describe, percent


def options(result: AuditResult) -> Chapter:
    warning = ""
    if not result.verdict.deploy:
        warning = "There is no verdict, so the values in this report are no guide to whom to treat."
    elif result.uplift_curves.basis == "model":
        warning = "These estimates come from the log. Their intervals cover chance, but not what the log missed."
    figures = [_candidates(result), _head_to_head(result), _uplift_curves(result), _average_effect(result)]
    return Chapter("options", "What is each option worth?", figures, warning)


def _candidates(result: AuditResult) -> Figure:
    def row(candidate: Candidate) -> Row:
        note = f"Treats {percent(candidate.treated_share)}"
        if candidate.chance_best:
            note += f" · {chance(candidate.chance_best)} chance of being best"
        tag = "Verdict" if candidate.name == result.verdict.deploy else ""
        return Row(title(candidate.name), times(candidate.value, PEOPLE), note, colour(candidate.name), tag)

    return Figure(
        "The candidates",
        "Each dot is the gain over treating nobody, and its bar the 95% interval: further right is better.",
        [RowChart(terms.value_measure(result), [row(candidate) for candidate in result.candidates])],
    )


def _head_to_head(result: AuditResult) -> Figure:
    chosen = result.verdict.deploy or result.candidates[0].name
    rows = []
    for rival in (each.name for each in result.candidates if each.name != chosen):
        gap = terms.lead(result, chosen, rival)
        standing = "Ahead" if gap.low > 0 else "Behind" if gap.high < 0 else "Too close to call"
        note = standing if largest(gap) else "The same decisions"
        rows.append(Row(f"Against {describe(rival)}", times(gap, PEOPLE), note, colour(rival)))
    return Figure(
        "Head to head",
        f"How far {describe(chosen)} leads each rival on the same people: a bar across zero is too close to call.",
        [RowChart(terms.value_measure(result, "Lead"), rows)],
    )


def _uplift_curves(result: AuditResult) -> Figure:
    shares = {candidate.name: candidate.treated_share for candidate in result.candidates}

    def panel(curve: UpliftCurve) -> Panel:
        name, total, area = curve.candidate, curve.points[-1].gain, times(curve.excess_area, PEOPLE)
        ranked = Line("By this ranking", {at.fraction: times(at.gain, PEOPLE) for at in curve.points}, colour(name))
        return Panel(
            [ranked, Line("At random", {0: 0, 1: total.estimate * PEOPLE}, "ink", "dotted")],
            Axis(0, 1, label=share_tick),
            "Share treated, best first",
            title(name),
            f"Mean lead {middle(area)} ({span(area)})",
            Marker(shares[name], f"treats {percent(shares[name])}"),
            x_words=share_tick,
        )

    measure = f"{terms.improvement(result)} per {PEOPLE:,} people, before costs"
    return Figure(
        "Uplift curves",
        "The further a curve and its 95% band rise above the dotted line of random choice, the better that ranking "
        "finds the people who respond.",
        [LineChart(measure, [panel(curve) for curve in result.uplift_curves.curves], legend=False)],
    )


def _average_effect(result: AuditResult) -> Figure:
    effect, (scale, per) = result.average_effect, terms.effect_scale(result)
    measured = [
        ("The experiment", effect.experimental, "Adjusted for chance differences", "em"),
        ("The experiment, plainly", effect.difference_in_means, "Treated minus control", "em"),
        ("The log, plainly", effect.observational_naive, "Treated minus untreated, bias included", "om"),
    ]
    rows = [Row(label, times(value, scale), note, hue) for label, value, note, hue in measured if value]
    rows += [
        Row(title(name), None, "Its mean prediction", diamond=mean * scale) for name, mean in effect.model_means.items()
    ]
    reading = "What treating someone changes on average"
    if effect.experimental and effect.observational_naive:
        reading += ": a gap between the log and the experiment points to bias in the log."
    else:
        reading += ": a bar that crosses zero may be no effect at all."
    outcome = result.provenance.request.columns.outcome
    return Figure("Average effect", reading, [RowChart(f"Change in `{outcome}` {per}", rows)])
