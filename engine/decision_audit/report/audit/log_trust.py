"""How far the log can be trusted: the sweeps over hidden bias, and the four tests."""

from decision_audit.report.audit import terms
from decision_audit.report.audit.four_tests import four_tests
from decision_audit.report.candidates import PEOPLE
from decision_audit.report.charts.axis import Label, axis_over
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.numbers import amount, share_tick, tick
from decision_audit.report.outline import Chapter, Figure
from decision_audit.schema.log_trust import Sensitivity, Sweep
from decision_audit.schema.result import AuditResult

MOST_FEATURES = 6


def log_trust(result: AuditResult) -> Chapter:
    figures = [terms.absent(result, "Sensitivity", "sensitivity")]
    if sensitivity := result.sensitivity:
        figures = [_sweeps(result, sensitivity), *_yardsticks(sensitivity)]
        if not any(point.value for point in sensitivity.constant.points):  # the log's model treats nobody
            figures = [Figure("Sensitivity", sensitivity.constant.summary)]
    return Chapter("log", "How far can the log be trusted?", [*figures, four_tests(result)])


def _sweeps(result: AuditResult, sensitivity: Sensitivity) -> Figure:
    panels = [
        _sweep(
            sensitivity.proportional, "Effects overstated by a share", "Share of each estimate that is bias", share_tick
        ),
        _sweep(sensitivity.constant, "Effects overstated by the same amount", "Bias per person treated"),
        _sweep(
            sensitivity.baseline, "Effects overstated with the baseline", "Bias as a multiple of the baseline outcome"
        ),
        _sweep(
            sensitivity.hidden_confounder, "A hidden cause, at its worst", "Its odds ratio of treatment, Γ", log=True
        ),
    ]
    return Figure(
        "Sensitivity",
        "The lines show what the log's model is worth if the log has that much bias: the later they fall through "
        "zero, the safer the decision.",
        [LineChart(f"{terms.value_measure(result)}, by the log alone", panels)],
    )


def _sweep(sweep: Sweep, title: str, x_title: str, label: Label = tick, *, log: bool = False) -> Panel:
    x, tipping = axis_over((point.bias for point in sweep.points), log=log, label=label), sweep.tipping_point
    lines = [
        Line("Against treating nobody", {at.bias: at.value * PEOPLE for at in sweep.points}, "om"),
        Line(
            "Against treating at random",
            {at.bias: at.lead_over_random * PEOPLE for at in sweep.points},
            "ink",
            "dotted",
        ),
    ]
    safe = {at.bias: "none" if at.safe_threshold is None else amount(at.safe_threshold) for at in sweep.points}
    columns = {"Safe threshold, per person": safe}
    if best := {at.bias: amount(at.best_case * PEOPLE, signed=True) for at in sweep.points if at.best_case is not None}:
        columns["At its best"] = best
    marker = Marker(tipping, "tipping point") if tipping is not None and x.low <= tipping <= x.high else None
    return Panel(lines, x, x_title, title, sweep.summary, marker, x_words=label, columns=columns)


def _yardsticks(sensitivity: Sensitivity) -> list[Figure]:
    rows = [
        Row(f"`{each.feature}`", each.odds_ratio, origin=1) for each in sensitivity.feature_strengths[:MOST_FEATURES]
    ]
    if not rows:
        return []
    if tipping := sensitivity.hidden_confounder.tipping_point:
        rows.insert(0, Row("A hidden cause at the tipping point", tipping, colour="om", origin=1))
    return [
        Figure(
            "How strong a hidden cause?",
            "If recorded features sway who was treated as much as the tipping point, an unrecorded one may too.",
            [RowChart("Odds ratio of treatment, Γ, where 1 is no influence", rows, signed=False, log=True)],
        )
    ]
