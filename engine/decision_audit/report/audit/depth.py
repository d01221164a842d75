"""How deep to go: one candidate's value after costs as it is given more to spend."""

from decision_audit.numerals import amount, largest, share_tick, span, tick
from decision_audit.report.candidates import colour, title
from decision_audit.report.charts.axis import axis_over
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.outline import Figure, Text
from decision_audit.schema.base import Interval
from decision_audit.schema.judgement import BudgetCurve
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import describe, percent


def depth(result: AuditResult) -> Figure | None:
    """Only for a verdict that ranks people: another candidate's peak would read as rival advice."""
    request = result.provenance.request
    curve = next((each for each in result.budget_curves if each.candidate == result.verdict.deploy), None)
    if not curve or not curve.points[-1].spend:
        return None
    value = Measure.of_value(request).over(request.population_size)
    money = Measure.of_money(request).over(request.population_size) if curve.axis == "spend" else None
    scale = money.per if money else 1
    values = {at.spend * scale: value.scaled(at.value) for at in curve.points}
    band = {
        at.spend * scale: value.scaled(Interval(estimate=at.value.estimate, low=at.band_low, high=at.band_high))
        for at in curve.points
    }
    chosen = next(each for each in result.candidates if each.name == curve.candidate)
    today = chosen.spend.estimate if money and chosen.spend else chosen.treated_share
    panel = Panel(
        [Line("Gain, with the band", band, colour(curve.candidate))],
        axis_over(band, label=tick if money else share_tick),
        money.caption("Spend") if money else "Share of people treated, best first",
        marker=Marker(min(today * scale, max(band)), "the verdict"),
        x_words=amount if money else percent,
        columns={"95% interval at this point alone": {x: span(each) for x, each in values.items()}},
    )
    return Figure(
        "How much to spend" if money else "How many to treat",
        f"What {describe(curve.candidate, request)} gains{' after costs' * bool(money)} as it goes further down "
        "its list. The band holds the whole curve, 95 times in 100.",
        [LineChart(value.caption("Gain"), [panel], legend=False), Text(_peak(curve, request, value, money))],
    )


def _peak(curve: BudgetCurve, request: AuditRequest, value: Measure, money: Measure | None) -> str:
    where = f"a spend of {money.number(curve.peak_spend)} {money.noun}".strip() if money else None
    said = (
        f"{title(curve.candidate, request)} expects the gain to peak at "
        f"{where or f'{percent(curve.peak_spend)} of people'}. There it measures "
        f"{value.in_words(curve.peak_value, signed=True)}."
    )
    if not largest(marginal := curve.marginal_value):
        return said
    if money:
        more = money.priced("1") if money.sign else f"1 {money.noun}" if money.noun else "unit"
        earned = Measure(money.noun, 1, money.sign, people="in profit")
        return f"{said} Each further {more} of budget would earn {earned.in_words(marginal, signed=True)}."
    each = Measure.of_value(request)
    whom = "one person" if each.per == 1 else f"{each.per:,} people"
    estimate, low, high = each.numbers(marginal, signed=True)
    return f"{said} Raising the limit by {whom} would earn {estimate} {each.noun} (95% interval {low} to {high})."
