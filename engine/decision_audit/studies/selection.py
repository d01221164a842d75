"""The paper's section 6.1: OM, EM and `combined` judged on the untouched half of an experiment."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from decision_audit.data.sample import Sample, dense_ranks
from decision_audit.data.thinning import thin
from decision_audit.evaluation.contender import Contender
from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.evaluator import Evaluator
from decision_audit.evaluation.rule import Rule
from decision_audit.fitting.experiment import ExperimentFit
from decision_audit.fitting.fitted import make_learner
from decision_audit.fitting.log import fit_log
from decision_audit.schema.study import SelectionDesign, SelectionPoint, SelectionResult
from decision_audit.studies.confounding import Confounding
from decision_audit.wording import number, percent

PAIRS = (("om", "em"), ("combined", "om"), ("combined", "em"), ("om", "random"), ("combined", "random"))


def judge_models(study: Confounding, split: int, strength: float) -> SelectionPoint:
    log, small, judging = study.pieces(split, strength)
    request, learner = study.data.request, make_learner(study.data)
    log_fit = fit_log(_thinned(log, study.seed), learner)
    models = ExperimentFit(small, learner, log_fit).fit(np.ones(len(small), bool)).models
    models["om"] = log_fit.om.whole

    # The judge learns nothing from the log, so every strength of a split is measured on the same scores.
    judge = ExperimentFit(judging, learner, None)
    contenders = {name: Contender(judging, model.predict(judging.x)) for name, model in models.items()}
    scores = judge.scores(np.full(len(judging), judge.task.average))
    contest = Contest(judging, scores, Rule.of(request), contenders)
    naive = Evaluator(request.direction * log.outcome, log.weight, log.unit).difference_in_means(log.treated == 1)
    return SelectionPoint(
        strength=strength,
        log_rows=len(log),
        experiment_rows=len(small),
        judging_rows=len(judging),
        true_effect=(contest.effects.everyone * request.direction).interval(),
        naive_effect=naive.interval(),
        model_means={name: request.direction * judging.mean(each.scores) for name, each in contenders.items()},
        values={name: value.interval() for name, value in contest.values.items()},
        differences={f"{a} - {b}": (contest.values[a] - contest.values[b]).interval() for a, b in PAIRS},
    )


def _thinned(log: Sample, seed: int) -> Sample:
    rows, weight = thin(log.treated == 1, log.outcome, log.weight, np.random.default_rng(seed))
    return replace(log.take(rows), weight=weight / weight.mean(), unit=dense_ranks(log.unit[rows]))


def average_splits(design: SelectionDesign, found: list[SelectionPoint]) -> SelectionResult:
    """The splits share their rows, so the ends of their intervals are averaged, which errs on the wide side."""
    points = [
        SelectionPoint(**_mean([point.model_dump() for point in found if point.strength == strength]))
        for strength in design.strengths
    ]
    weakest_first = sorted(points, key=lambda point: (abs(point.strength), point.differences["om - em"].estimate))
    borne = takewhile(lambda point: point.differences["om - em"].estimate >= 0, weakest_first)
    return SelectionResult(
        confounder=design.confounder,
        splits=design.splits,
        points=points,
        bearable_strength=max((abs(point.strength) for point in borne), default=None),
    )


def _mean(items: list[Any]) -> Any:
    first = items[0]
    if all(item == first for item in items):
        return first
    if isinstance(first, dict):  # `everyone` is absent from a split in which the budget does not allow it
        return {key: _mean([item[key] for item in items]) for key in first if all(key in i for i in items)}
    return round(np.mean(items)) if isinstance(first, int) else float(np.mean(items))


def describe_selection(result: SelectionResult) -> str:
    worst = max(result.points, key=lambda point: abs(point.strength))
    said = [
        f"Removing {percent(abs(worst.strength))} of each arm by `{result.confounder}` makes the log show an effect "
        f"of {number(worst.naive_effect.estimate)}, where the experiment shows {number(worst.true_effect.estimate)}."
    ]
    rival = f"one fitted on an experiment of {worst.experiment_rows:,} rows"
    gaps = [point.differences["om - em"] for point in result.points]
    unsure = sum(gap.low <= 0 <= gap.high for gap in gaps)
    if unsure == len(gaps):
        said.append(f"At no strength tried can the log's model be told from {rival}.")
    elif result.bearable_strength is None:
        said.append(f"Even at the weakest selection tried, the log's model decides worse than {rival}.")
    else:
        removed = f"up to {percent(result.bearable_strength)}" if result.bearable_strength else "nothing"
        said.append(f"With {removed} removed, the log's model decides at least as well as {rival}.")
    if 0 < unsure < len(gaps):
        said.append(f"The gap between the two is within noise at {unsure} of {len(gaps)} strengths.")
    om, em, combined = (number(1_000 * worst.values[name].estimate) for name in ("om", "em", "combined"))
    said.append(
        f"At the strongest selection, per 1,000 people, the log's model is worth {om}, the experiment's {em} and "
        f"the combined model {combined}."
    )
    return " ".join(said)
