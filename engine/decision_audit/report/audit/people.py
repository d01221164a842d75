"""Who responds: the features that matter, predicted against measured effects, segments and disagreement."""

from decision_audit.numerals import amount
from decision_audit.report.audit import terms
from decision_audit.report.candidates import colour
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.outline import Chapter, Figure, Text
from decision_audit.schema.explanation import Explanation, ScoreGroup
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import describe, percent

MOST_FEATURES = 10
FIFTHS = {1: "Top fifth", 2: "Second fifth", 3: "Middle fifth", 4: "Fourth fifth", 5: "Bottom fifth"}


def people(result: AuditResult) -> Chapter:
    figures, scope = [], ""
    if explanation := result.explanation:
        figures = [figure(result, explanation) for figure in (_score_groups, _segments, _importance)]
        scope = terms.about_main_arm(result, "The effects here are those of")
    figures.append(_disagreement(result))
    return Chapter("people", "Who responds to the treatment?", list(filter(None, figures)), scope=scope)


def _importance(result: AuditResult, explanation: Explanation) -> Figure | None:
    if not explanation.importance:
        return None
    top, rest = explanation.importance[:MOST_FEATURES], explanation.importance[MOST_FEATURES:]
    rows = [Row(f"`{each.feature}`", each.share, colour="combined") for each in top]
    if rest:
        rows.append(Row(f"{len(rest)} more", sum(each.share for each in rest)))
    return Figure(
        "What drives the effect",
        f"The longer the bar, the more {describe(explanation.candidate)} leans on that feature, which need not make "
        "it a cause.",
        [RowChart("Share of the variation in the predicted effect", rows, shares=True)],
    )


def _score_groups(result: AuditResult, explanation: Explanation) -> Figure:
    measure = Measure.of_improvement(result.provenance.request).treated

    def row(group: ScoreGroup) -> Row:
        predicted = None if group.predicted is None else group.predicted * measure.per
        note = f"{group.treated_rows + group.control_rows:,} rows"
        measured = group.measured and measure.scaled(group.measured)
        if measured and predicted is not None:
            note += f" · predicted {amount(predicted, signed=True)}"
        return Row(FIFTHS[group.group], measured, note, colour(explanation.candidate), diamond=predicted)

    rows = [row(group) for group in explanation.score_groups]
    source = "measured" if result.uplift_curves.basis == "experiment" else "found in the log"
    ranking = describe(explanation.candidate, result.provenance.request)
    reading = f"Ranked by {ranking}, the effects {source} should fall from top to bottom"
    if any(each.diamond is not None for each in rows):
        reading += " and lie near the diamonds, which mark the predictions"
    return Figure("Predicted against measured", f"{reading}.", [RowChart(measure.caption("Gain before costs"), rows)])


def _segments(result: AuditResult, explanation: Explanation) -> Figure | None:
    if not explanation.segments:
        return None
    measure = Measure.of_improvement(result.provenance.request).treated
    rows = [
        Row(each.rule, measure.scaled(each.effect), f"{percent(each.share)} of people", "combined")
        for each in explanation.segments
    ]
    return Figure(
        "Segments",
        "Simple groups, found on some rows and measured on others: where bars overlap much, the groups may not differ.",
        [RowChart(measure.caption("Gain before costs"), rows)],
    )


def _disagreement(result: AuditResult) -> Figure | None:
    heading, gap = "Who is treated differently", result.disagreement
    if not gap:
        return None
    if not gap.share:
        return Figure(heading, "The log's model and the experiment's model treat the same people.")
    rows = [
        Row("Treated only by the log's model", gap.only_om_treats, colour="om"),
        Row("Treated only by the experiment's model", gap.only_em_treats, colour="em"),
    ]
    if terms.has_several_arms(result):
        other_arm = max(0, gap.share - gap.only_om_treats - gap.only_em_treats)
        rows.append(Row("Treated by both, with different arms", other_arm))
    return Figure(
        heading,
        f"The log's model and the experiment's decide differently for {percent(gap.share)} of people.",
        [RowChart("Share of people", rows, shares=True), *(Text(marker.description) for marker in gap.markers)],
    )
