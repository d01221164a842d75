"""Whether more experimenting pays: the plan, the learning curve and the break-even point."""

from decision_audit.numerals import amount, largest
from decision_audit.report.audit import terms
from decision_audit.report.charts.axis import axis_over
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.outline import Chapter, Figure, Text
from decision_audit.schema.investment import BreakEven, ExperimentPlan, LearningCurve, PlanOption, TargetedDesign
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import chance, percent

LOSSES_SHOWN = 2  # the loss on a huge experiment would dwarf the gains
UNLIKELY, LIKELY = 0.1, 0.9
NARROWER = "This looks back at the experiment that you ran: would using its model in place of the log's repay its cost?"


def experimenting(result: AuditResult) -> Chapter:
    request, figures = result.provenance.request, []
    measure, plan = Measure.of_value(request), result.experiment_plan
    if plan:
        figures.append(_plan(plan, measure.over(request.population_size)))
    if result.learning_curve:
        figures.append(_learning_curve(result.learning_curve, measure))
    if result.break_even:
        figures.append(_break_even(result.break_even, measure))
    if any(finding.severity == "critical" for finding in result.checks):
        figures = []  # more of such data would not help
    scope = terms.about_main_arm(result, "The plan weighs a test of") if plan else ""
    if not request.population_size:
        scope = "That depends on how many people the decision is for. Give the population's size, and audit again."
    return Chapter("experimenting", "Would more testing pay?", figures, scope=scope)


def _plan(plan: ExperimentPlan, total: Measure) -> Figure:
    def row(design: PlanOption | TargetedDesign, how: str) -> Row:
        note = f"{how} · {chance(design.chance_pays)} chance of paying"
        hue, tag = "combined" if design.expected_net_gain > 0 else "plain", "Advised" * (design is plan.advised)
        return Row(f"{design.size:,} people", design.expected_net_gain, note, hue, tag)

    paying = max((rank for rank, each in enumerate(plan.options, 1) if each.expected_net_gain > 0), default=0)
    shown = plan.options[: paying + LOSSES_SHOWN]
    rows = [row(option, f"Treat {percent(option.treated_share)} at random") for option in shown]
    if design := plan.targeted:
        rows.append(row(design, f"Reverse {percent(design.exploration)} of decisions at random, mainly close calls"))
    if not rows:
        return Figure("The next test", plan.summary)
    reading = "A bar to the right of zero is a test that should teach more than it costs."
    reading += " Larger tests, not shown, all lose." * (len(shown) < len(plan.options))
    chart = RowChart(total.caption("Expected net gain"), rows)
    return Figure("The next test", reading, [Text(plan.summary), chart])


def _learning_curve(curve: LearningCurve, measure: Measure) -> Figure:
    values = {point.rows: measure.scaled(point.em_value) for point in curve.points}
    last = max(point.rows for point in curve.points if not point.extrapolated)
    measured = {rows: value for rows, value in values.items() if rows <= last}
    lines = [Line("The experiment's model", measured, "em", dots=True)]
    if ahead := len(measured) < len(values):
        lines.append(Line("Forecast", {x: y for x, y in values.items() if x >= last}, "em", "dashed", dots=True))
    needed = {at.rows: at.break_even_value * measure.per for at in curve.points if at.break_even_value is not None}
    reading = "The steeper the curve, the more a larger experiment would improve its model."
    if needed:
        lines.append(
            Line("What it needs to beat the log's model and repay the experiment", needed, "om", dots=len(needed) == 1)
        )
    marker = Marker(last, "forecast", shaded=True) if ahead else None
    panel = Panel(lines, axis_over(values, log=True), "Rows in the experiment", marker=marker, x_words="{:,}".format)
    chart = LineChart(measure.caption("Gain"), [panel])
    return Figure("Learning curve", f"{reading} The band is its 95% interval.", [chart])


def _break_even(even: BreakEven, measure: Measure) -> Figure:
    cost, benefit = measure.scaled(even.cost_per_subject), measure.scaled(even.benefit_per_decision)
    rows = [
        Row("Cost of the experiment", cost, "Lost on its people by not following the log's model", "om"),
        Row("Benefit afterwards", benefit, "The experiment's model minus the log's, on later people", "em"),
    ]
    return Figure("Break-even", NARROWER, [Text(_repayment(even)), RowChart(measure.caption("Amounts"), rows)])


def _repayment(even: BreakEven) -> str:
    benefit = even.benefit_per_decision
    if benefit.high < 0:
        said = "The experiment's model does worse than the log's, so switching to it would not repay the experiment."
    elif not largest(benefit):
        said = "The two models are worth the same, so switching would gain nothing."
    elif benefit.low <= 0:
        said = "The two models are too close to call"
        is_open = even.chance_pays is None or UNLIKELY <= even.chance_pays <= LIKELY
        said += ", so it is open whether switching would repay the experiment." if is_open else "."
    elif even.ratio is None:
        said = "The experiment's model does better than the log's, and the experiment seems to have cost nothing."
    else:
        low, high = ("never" if end is None else amount(end) for end in (even.ratio_low, even.ratio_high))
        said = (
            f"Switching repays each person in the experiment after {amount(even.ratio)} later decisions "
            f"(95% interval {low} to {high})."
        )
    if even.chance_pays is not None:
        said += f" Over your population, the chance that the experiment is repaid is {chance(even.chance_pays)}."
    return said
