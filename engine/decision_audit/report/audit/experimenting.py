"""Whether more experimenting pays: the plan, the learning curve and the break-even point."""

from decision_audit.report.audit import terms
from decision_audit.report.candidates import PEOPLE
from decision_audit.report.charts.axis import axis_over
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.numbers import times
from decision_audit.report.outline import Chapter, Figure, Text
from decision_audit.schema.investment import BreakEven
from decision_audit.schema.result import AuditResult
from decision_audit.wording import chance, number, percent

LOSSES_SHOWN = 2  # the loss on a huge experiment would dwarf the gains
CASES = {
    "no_benefit": "As estimated, the experiment's model does no better than the log's, so there is nothing to gain.",
    "no_cost": "As estimated, randomizing costs nothing against the log's model, and the experiment's does better.",
    "neither": "As estimated, randomizing costs nothing against the log's model, but the experiment's is no better.",
}
NARROWER = (
    "This plan counts only what the combined model has yet to learn. The next two charts ask a narrower question: "
    "whether the experiment's model should replace the log's."
)


def experimenting(result: AuditResult) -> Chapter:
    figures = [_plan(result), _learning_curve(result), _break_even(result)]
    return Chapter("experimenting", "Would more experimenting pay?", figures)


def _plan(result: AuditResult) -> Figure:
    heading, plan = "The next experiment", result.experiment_plan
    if not plan:
        return terms.absent(result, heading, "experiment_plan")
    paying = max((rank for rank, each in enumerate(plan.options, 1) if each.expected_net_gain > 0), default=0)
    shown = plan.options[: paying + LOSSES_SHOWN]
    rows = [
        Row(
            f"{option.size:,} people",
            option.expected_net_gain,
            f"Treat {percent(option.treated_share)} · {chance(option.chance_pays)} chance that it pays",
            "combined" if option.expected_net_gain > 0 else "plain",
            "Plan" if option.size == plan.size else "",
        )
        for option in shown
    ]
    if design := plan.targeted:
        note = f"Flip {percent(design.exploration)} · {chance(design.chance_pays)} chance that it pays"
        rows.append(Row(f"{design.size:,} people, targeted design", design.expected_net_gain, note, "combined"))
    if not rows:
        return Figure(heading, plan.summary)
    chart = RowChart(f"Expected net gain over the population, {terms.value_unit(result)}", rows)
    reading = "A bar to the right of zero is an experiment that should teach more than it costs"
    reading += "; larger sizes, not shown, all lose." if len(shown) < len(plan.options) else "."
    return Figure(heading, reading, [chart, Text(NARROWER)] if result.break_even else [chart])


def _learning_curve(result: AuditResult) -> Figure:
    heading, curve = "Learning curve", result.learning_curve
    if not curve:
        return terms.absent(result, heading, "learning_curve")
    values = {point.rows: times(point.em_value, PEOPLE) for point in curve.points}
    last = max(point.rows for point in curve.points if not point.extrapolated)
    measured = {rows: value for rows, value in values.items() if rows <= last}
    lines = [Line("The experiment's model", measured, "em", dots=True)]
    if ahead := len(measured) < len(values):
        lines.append(Line("Extrapolated", {x: y for x, y in values.items() if x >= last}, "em", "dashed", dots=True))
    needed = {
        point.rows: point.break_even_value * PEOPLE for point in curve.points if point.break_even_value is not None
    }
    reading = "The steeper the curve, the more a larger experiment would improve its model"
    if needed:
        lines.append(Line("Break-even", needed, "om", dots=len(needed) == 1))
        reading = "Above break-even, the experiment's model beats the log's by enough to repay the added rows"
    marker = Marker(last, "extrapolated", shaded=True) if ahead else None
    panel = Panel(lines, axis_over(values, log=True), "Rows in the experiment", marker=marker, x_words="{:,}".format)
    return Figure(
        heading, f"{reading}; the band is its 95% interval.", [LineChart(terms.value_measure(result), [panel])]
    )


def _break_even(result: AuditResult) -> Figure:
    heading, even = "Break-even", result.break_even
    if not even:
        return terms.absent(result, heading, "break_even")
    rows = [
        Row("Cost of randomizing", times(even.cost_per_subject, PEOPLE), "Lost against the log's model", "om"),
        Row(
            "Benefit afterwards",
            times(even.benefit_per_decision, PEOPLE),
            "The experiment's model over the log's",
            "em",
        ),
    ]
    return Figure(
        heading,
        "The cost falls once on each person in the experiment, and the benefit on every later decision.",
        [Text(_repayment(even)), RowChart(terms.value_measure(result, "Amounts"), rows)],
    )


def _repayment(even: BreakEven) -> str:
    said = CASES.get(even.case, "")
    if even.ratio is not None:
        low, high = ("never" if end is None else number(end) for end in (even.ratio_low, even.ratio_high))
        said = (
            f"Each person in the experiment is repaid after {number(even.ratio)} later decisions "
            f"(95% interval {low} to {high})."
        )
    if even.chance_pays is not None:
        said += (
            f" The chance that {even.experiment_size:,} rows repay themselves in this way, over your population, is "
            f"{chance(even.chance_pays)}."
        )
    return said
