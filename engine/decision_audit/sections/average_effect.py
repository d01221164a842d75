"""The average effect by each method (the paper's Fig. 8)."""

from decision_audit.data.prepare import Prepared
from decision_audit.data.selection import Selection
from decision_audit.evaluation.evaluator import Evaluator
from decision_audit.fitting.fitted import Fitted
from decision_audit.schema.base import Interval
from decision_audit.schema.judgement import AverageEffect


def average_effect(data: Prepared, fitted: Fitted) -> AverageEffect:
    contest, direction = fitted.contest, data.request.direction
    plain = {source: _difference_in_means(selection) for source, selection in data.selections.items()}
    return AverageEffect(
        experimental=(contest.effects.everyone * direction).interval() if data.experiment else None,
        difference_in_means=plain.get("experimental"),
        observational_naive=plain.get("observational"),
        model_means={
            name: direction * contest.sample.mean(contender.scores)
            for name, contender in contest.contenders.items()
            if name in fitted.models or name in data.request.columns.effect_scores
        },
    )


def _difference_in_means(rows: Selection) -> Interval:
    return Evaluator(rows.outcome, rows.weight, rows.cluster).difference_in_means(rows.treated).interval()
