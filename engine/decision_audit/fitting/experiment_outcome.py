"""The outcome to expect of each row of the experiment. It only removes noise, so it need not be right."""

from dataclasses import replace

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.data.sample import Experiment
from decision_audit.evaluation.evaluator import doubly_robust_scores
from decision_audit.models.auto import cross_fit_auto
from decision_audit.models.basis import Basis
from decision_audit.models.task import Task

# A level learnt from fewer clusters than this would absorb their noise, and intervals would be too narrow.
FEWEST_CLUSTERS_A_PERIOD = 20


def expected_outcome(sample: Experiment, basis: Basis, from_log: list[Floats]) -> Floats:
    """Each period's level, a line on the log's predictions in each arm, and a cross-fitted model of the rest."""
    level, _ = _period_levels(sample)
    standard = [(part - part.mean()) / (part.std() or 1) for part in from_log]
    known = np.column_stack([np.ones(len(sample)), *standard])

    def design(treated: Floats) -> Floats:
        return np.hstack([known, known * treated[:, None]])

    observed, root, above = design(sample.treated), np.sqrt(sample.weight), sample.outcome - level
    line = np.linalg.lstsq(observed * root[:, None], above * root, rcond=1e-6)[0]
    rest = replace(Task.for_regression(sample, above - observed @ line), x=sample.x)
    return level + design(sample.probability) @ line + cross_fit_auto(rest, basis).held_out


def scores_without_features(sample: Experiment) -> Floats:
    """The outcome model is each arm's mean, moved by each period's level."""
    level, effect = _period_levels(sample)
    expected, effects = level + sample.probability * effect, np.broadcast_to(effect, len(sample))
    return doubly_robust_scores(sample.treated, sample.outcome, sample.probability, expected, effects)


def _period_levels(sample: Experiment) -> tuple[Floats, float]:
    """Each row's untreated level, and the effect within periods."""
    period = _merge_small_periods(sample)
    size = np.bincount(period, sample.weight)[period]
    share = np.bincount(period, sample.weight * sample.treated)[period] / size
    mean = np.bincount(period, sample.weight * sample.outcome)[period] / size
    contrast = sample.treated - share
    effect = sample.mean(contrast * (sample.outcome - mean)) / (sample.mean(contrast**2) or 1)
    return mean - share * effect, effect


def _merge_small_periods(sample: Experiment) -> Integers:
    if not sample.period.any():
        return sample.period
    clusters = np.bincount(sample.period, 1 / np.bincount(sample.unit)[sample.unit])
    return np.where(clusters[sample.period] >= FEWEST_CLUSTERS_A_PERIOD, sample.period + 1, 0)
