"""A study that confounds part of a real experiment: how much selection the log's model can bear."""

from decision_audit.report.candidates import PEOPLE, colour, title
from decision_audit.report.charts.axis import axis_over
from decision_audit.report.charts.lines import Line, LineChart, Panel
from decision_audit.report.numbers import middle, share_tick, span, times
from decision_audit.report.outline import Chapter, Figure, Opening, Stat
from decision_audit.schema.request import MODELS, AuditRequest
from decision_audit.schema.study import SelectionDesign, SelectionResult
from decision_audit.wording import describe, unit


def opening(study: SelectionResult, design: SelectionDesign, summary: str) -> Opening:
    worst = max(study.points, key=lambda point: abs(point.strength))
    values = {name: times(worst.values[name], PEOPLE) for name in MODELS}
    measure = f"{_unit(design)} per {PEOPLE:,} people"
    return Opening(
        kind="Study",
        subject=f"An experiment on `{design.columns.outcome}`, confounded on purpose by `{study.confounder}`",
        headline="How much confounding can this problem bear?",
        stats=[
            Stat(
                f"{title(name)}, at {share_tick(worst.strength)} selection",
                middle(value),
                measure,
                f"95% interval {span(value)}",
            )
            for name, value in values.items()
        ],
        paragraphs={
            "What it found": summary,
            "How": f"That share of the rows was removed by `{study.confounder}`, which no model saw, to leave a log of "
            f"{worst.log_rows:,}. Another {worst.experiment_rows:,} stayed randomized, and {worst.judging_rows:,} judged. "
            f"Splits averaged: {study.splits}.",
        },
    )


def chapters(study: SelectionResult, design: SelectionDesign) -> list[Chapter]:
    return [
        Chapter(
            "values", "Which model decides better?", [_values(study, design), _differences(study, design)]
        ),
        Chapter("bias", "How wrong does the log become?", [_effects(study, design)]),
    ]


def _unit(design: SelectionDesign) -> str:
    asked = design.model_dump(include={"columns", "policy", "goal", "population_size"})
    return unit(AuditRequest.model_validate(asked))


def _panel(study: SelectionResult, lines: list[Line], heading: str = "") -> Panel:
    x = axis_over((point.strength for point in study.points), label=share_tick)
    return Panel(lines, x, "Strength of selection", heading, x_words=share_tick)


def _values(study: SelectionResult, design: SelectionDesign) -> Figure:
    blanket = "everyone" if "everyone" in study.points[0].values else "random"
    plain = Line(
        title(blanket),
        {at.strength: at.values[blanket].estimate * PEOPLE for at in study.points},
        "ink",
        "dotted",
    )
    panels = []
    for name in MODELS:
        values = {point.strength: times(point.values[name], PEOPLE) for point in study.points}
        panels.append(_panel(study, [Line(title(name), values, colour(name), dots=True), plain], title(name)))
    return Figure(
        "The candidates",
        f"A model bears the selection while its line and 95% band stay above the dotted line, which is {describe(blanket)}.",
        [LineChart(f"Gain {_unit(design)} per {PEOPLE:,} people", panels, legend=False)],
    )


def _differences(study: SelectionResult, design: SelectionDesign) -> Figure:
    panels = []
    for pair in study.points[0].differences:
        name, rival = pair.split(" - ")
        if rival in MODELS:
            leads = {point.strength: times(point.differences[pair], PEOPLE) for point in study.points}
            line = Line("Lead", leads, colour(name), dots=True)
            panels.append(_panel(study, [line], f"{title(name)} over {describe(rival)}"))
    return Figure(
        "Head to head",
        "Above zero the first model leads, and where the 95% band crosses zero it is too close to call.",
        [LineChart(f"Lead {_unit(design)} per {PEOPLE:,} people", panels, legend=False)],
    )


def _effects(study: SelectionResult, design: SelectionDesign) -> Figure:
    lines = [
        Line("The log, plainly", {at.strength: at.naive_effect for at in study.points}, "om", dots=True),
        Line(
            "The untouched experiment", {at.strength: at.true_effect for at in study.points}, "em", dots=True
        ),
    ]
    if all("combined" in point.model_means for point in study.points):
        means = {point.strength: point.model_means["combined"] for point in study.points}
        lines.append(Line("The combined model's mean prediction", means, "combined", "dashed", dots=True))
    return Figure(
        "Average effect",
        "The gap between the log and the untouched experiment is the bias that the selection put in.",
        [LineChart(f"Change in `{design.columns.outcome}` per person treated", [_panel(study, lines)])],
    )
