"""Who responds: the features that matter, predicted against measured effects, segments and disagreement."""

from decision_audit.report.audit import terms
from decision_audit.report.candidates import colour
from decision_audit.report.charts.rows import Row, RowChart
from decision_audit.report.numbers import amount, largest, times
from decision_audit.report.outline import Chapter, Figure, Text
from decision_audit.schema.explanation import Explanation, ScoreGroup
from decision_audit.schema.result import AuditResult
from decision_audit.wording import describe, percent

MOST_FEATURES = 10
FIFTHS = {1: "Top fifth", 2: "Second fifth", 3: "Middle fifth", 4: "Fourth fifth", 5: "Bottom fifth"}


def people(result: AuditResult) -> Chapter:
    figures = [terms.absent(result, "Explanation", "explanation")]
    if explanation := result.explanation:
        figures = [figure(result, explanation) for figure in (_importance, _score_groups, _segments)]
    return Chapter("people", "Who responds to the treatment?", [*figures, _disagreement(result)])


def _importance(result: AuditResult, explanation: Explanation) -> Figure:
    heading = "What drives the effect"
    if not explanation.importance:
        return Figure(heading, _nothing(result, "The model predicts the same effect for everyone."))
    top, rest = explanation.importance[:MOST_FEATURES], explanation.importance[MOST_FEATURES:]
    rows = [Row(f"`{each.feature}`", each.share, colour="combined") for each in top]
    if rest:
        rows.append(Row(f"{len(rest)} more", sum(each.share for each in rest)))
    return Figure(
        heading,
        "The longer the bar, the more the model leans on that feature, which need not make it a cause.",
        [RowChart("Share of the variation in the predicted effect", rows, shares=True)],
    )


def _score_groups(result: AuditResult, explanation: Explanation) -> Figure:
    scale, per = terms.effect_scale(result)
    widest = max((largest(each.measured) for each in explanation.score_groups if each.measured), default=0)

    def row(group: ScoreGroup) -> Row:
        predicted = None if group.predicted is None else group.predicted * scale
        note = f"{group.treated_rows + group.control_rows:,} rows"
        measured = group.measured and times(group.measured, scale)
        if measured and predicted is not None:
            note += f" · predicted {amount(predicted, widest * scale, signed=True)}"
        return Row(FIFTHS[group.group], measured, note, colour(explanation.candidate), diamond=predicted)

    rows = [row(group) for group in explanation.score_groups]
    source = "measured" if result.uplift_curves.basis == "experiment" else "found in the log"
    reading = f"Ranked by {describe(explanation.candidate)}, the effects {source} should fall from top to bottom"
    if any(each.diamond is not None for each in rows):
        reading += " and lie near the diamonds, which mark the predictions"
    return Figure("Predicted against measured", f"{reading}.", [RowChart(f"{terms.improvement(result)} {per}", rows)])


def _segments(result: AuditResult, explanation: Explanation) -> Figure:
    if not explanation.segments:
        return Figure("Segments", _nothing(result, "No simple rule separates people by their effect."))
    scale, per = terms.effect_scale(result)
    rows = [
        Row(each.rule, times(each.effect, scale), f"{percent(each.share)} of people", "combined")
        for each in explanation.segments
    ]
    return Figure(
        "Segments",
        "Simple groups, found on some rows and measured on others: where bars overlap much, the groups may not differ.",
        [RowChart(f"{terms.improvement(result)} {per}", rows)],
    )


def _disagreement(result: AuditResult) -> Figure:
    heading, gap = "Who is treated differently", result.disagreement
    if not gap:
        return terms.absent(result, heading, "disagreement")
    if not gap.share:
        return Figure(heading, "The log's model and the experiment's model treat the same people.")
    rows = [
        Row("Treated only by the log's model", gap.only_om_treats, colour="om"),
        Row("Treated only by the experiment's model", gap.only_em_treats, colour="em"),
    ]
    return Figure(
        heading,
        f"The two models decide differently for {percent(gap.share)} of people, and the choice matters only there.",
        [RowChart("Share of people", rows, shares=True), *(Text(marker.description) for marker in gap.markers)],
    )


def _nothing(result: AuditResult, otherwise: str) -> str:
    return otherwise if result.provenance.request.columns.features else "Does not apply. It needs features."
