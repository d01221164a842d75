"""How far the log can be trusted: the sweeps over hidden bias, and the four tests."""

from decision_audit.report.audit import terms
from decision_audit.report.candidates import PEOPLE
from decision_audit.report.charts.axis import Label, axis_over
from decision_audit.report.charts.lines import Line, LineChart, Marker, Panel
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.numbers import amount, share_tick, tick
from decision_audit.report.outline import Block, Chapter, Figure, Note, Notes, Table, Text
from decision_audit.schema.log_trust import HeuristicTest, Sensitivity, Sweep
from decision_audit.schema.result import AuditResult

MOST_FEATURES = 6
TESTS = {
    "propensity_skew": "Was nearly everyone treated, or nearly no one?",
    "bias_signs": "Which way does the bias lean?",
    "ranking_condition": "Does the bias keep the order of people?",
    "consistent_moderation": "Do the features agree with each other?",
}


def log_trust(result: AuditResult) -> Chapter:
    figures = [terms.absent(result, "Sensitivity", "sensitivity")]
    if sensitivity := result.sensitivity:
        figures = [_sweeps(result, sensitivity), *_yardsticks(sensitivity)]
    return Chapter("log", "How far can the log be trusted?", [*figures, _tests(result)])


def _sweeps(result: AuditResult, sensitivity: Sensitivity) -> Figure:
    panels = [
        _sweep(
            sensitivity.proportional,
            "Effects overstated by a share",
            "Share of each estimate that is bias",
            share_tick,
        ),
        _sweep(sensitivity.constant, "Effects overstated by the same amount", "Bias per person treated"),
        _sweep(
            sensitivity.baseline,
            "Effects overstated with the baseline",
            "Bias as a multiple of the baseline outcome",
        ),
        _sweep(
            sensitivity.hidden_confounder,
            "A hidden cause, at its worst",
            "Its odds ratio of treatment, Γ",
            log=True,
        ),
    ]
    return Figure(
        "Sensitivity",
        "Each line is what the log's model is worth if the log has that much bias: the later it falls through zero, "
        "the safer the decision.",
        [LineChart(terms.value_measure(result), panels, legend=False)],
    )


def _sweep(sweep: Sweep, title: str, x_title: str, label: Label = tick, *, log: bool = False) -> Panel:
    x, tipping = axis_over((point.bias for point in sweep.points), log=log, label=label), sweep.tipping_point
    safe = {
        at.bias: "none" if at.safe_threshold is None else amount(at.safe_threshold) for at in sweep.points
    }
    return Panel(
        [Line("The log's model", {point.bias: point.value * PEOPLE for point in sweep.points}, "om")],
        x,
        x_title,
        title,
        sweep.summary,
        Marker(tipping, "tipping point") if tipping is not None and x.low <= tipping <= x.high else None,
        x_words=label,
        columns={"Least estimate at which treating pays": safe},
    )


def _yardsticks(sensitivity: Sensitivity) -> list[Figure]:
    rows = [
        Row(f"`{each.feature}`", each.odds_ratio) for each in sensitivity.feature_strengths[:MOST_FEATURES]
    ]
    if not rows:
        return []
    if tipping := sensitivity.hidden_confounder.tipping_point:
        rows.insert(0, Row("A hidden cause at the tipping point", tipping, colour="om"))
    return [
        Figure(
            "How strong is that?",
            "If recorded features sway who was treated as much as the tipping point, an unrecorded one may too.",
            [RowChart("Odds ratio of treatment, Γ, where 1 is no influence", rows, signed=False)],
        )
    ]


def _tests(result: AuditResult) -> Figure:
    heading, diagnostics = "The four tests", result.diagnostics
    if not diagnostics:
        return terms.absent(result, heading, "diagnostics")
    notes = [Note(test.outcome, test.reason, TESTS[test.name], _figures(test)) for test in diagnostics.tests]
    blocks: list[Block] = [Text(diagnostics.reason), Notes(notes)]
    if diagnostics.violations:
        head = ["Feature that disagrees", "Correlation with treatment", "With the effect", "Strength"]
        rows = [
            [
                f"`{each.feature}`",
                amount(each.with_propensity, 1),
                amount(each.with_effect, 1),
                "strong" if each.strong else "minor",
            ]
            for each in diagnostics.violations[:MOST_FEATURES]
        ]
        blocks.append(Table(head, rows))
    tested = "; here the experiment decides, and they only inform" * (
        result.uplift_curves.basis == "experiment"
    )
    return Figure(heading, f"These tests can refute the log's ranking but never prove it{tested}.", blocks)


def _figures(test: HeuristicTest) -> str:
    figures = {name.replace("_", " "): value for name, value in test.figures.items() if value is not None}
    return " · ".join(f"{name} {tick(float(f'{value:.2g}'))}" for name, value in figures.items())
