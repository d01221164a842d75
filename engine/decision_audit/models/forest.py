"""A causal forest on LightGBM's histogram engine."""

import lightgbm
import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.features import Feature
from decision_audit.data.sample import Sample
from decision_audit.models.model import Model, blend
from decision_audit.models.task import Task
from decision_audit.models.trees import COMMON, TrainingSet, Trees
from decision_audit.schema.request import ForestSettings
from decision_audit.threads import parallel_map

MOST_LEAVES = 4_096


def default_leaf_size(sample: Sample) -> int:
    """Leaves grow with the rows, and further where an arm or the event is rare."""
    treated, events = sample.treated.mean(), np.mean(sample.outcome != np.median(sample.outcome))
    rarity = 1 / max(4 * treated * (1 - treated) * min(1, 4 * events), 1e-9)
    return int(np.clip(len(sample) ** 0.6 * np.sqrt(rarity) / 2, 5, max(5, len(sample) / 20)))


def fit_forest(task: Task, features: list[Feature], settings: ForestSettings, seed: int) -> Model:
    """Two groves grow side by side. If honest, each splits on one half and estimates on the other."""
    assert settings.leaf_size
    data, half = TrainingSet(task, features), task.folds(2)
    sampled_rows = settings.sample_share * len(task) / (2 if settings.honest else 1)
    leaves = int(np.clip(sampled_rows / settings.leaf_size, 2, MOST_LEAVES))
    parameters = COMMON | {
        "objective": "l2",
        "boosting": "rf",
        "bagging_freq": 1,
        "bagging_fraction": min(0.99, max(settings.sample_share, 10 / len(task))),
        # A node that draws no usable feature stays unsplit, so narrow tables offer them all.
        "feature_fraction_bynode": float(np.clip(8 / task.x.shape[1], 0.7, 1)),
        "num_leaves": leaves,
        # Deeper branches only peel slivers of noise off a node, at the price of scanning it again.
        "max_depth": max(10, round(np.log2(leaves)) + 1),
        "min_sum_hessian_in_leaf": settings.leaf_size,
    }

    def grow(side: int) -> tuple[float, Model]:
        count = (settings.trees + 1 - side) // 2
        rows = np.flatnonzero(half == side) if settings.honest else np.arange(len(task))
        booster = lightgbm.Booster(parameters | {"seed": (2 * seed + side) % 2**31}, data.part(rows))
        for _ in range(count):
            booster.update()
        trees = Trees(booster.model_to_string())
        if settings.honest or not settings.centred:
            trees = _estimate_leaves(trees, task.take(half != side) if settings.honest else task, data)
        return count / settings.trees, Model(data.centre, ensembles={trees: data.scale})

    return blend(parallel_map(grow, range(min(2, settings.trees))))


def _estimate_leaves(trees: Trees, task: Task, data: TrainingSet) -> Trees:
    """Each leaf gets the slope of the outcome on the treatment among the task's rows in it."""
    one_row = task.leverage.mean()  # at the average effect: it settles leaves that lack an arm
    surplus = task.response - data.centre * task.contrast
    for tree, leaf in enumerate(trees.leaves(task.x).T):
        count = leaf.max() + 1
        contrast = task.contrast - _leaf_means(task.contrast, task, leaf)
        moved = np.bincount(leaf, task.weight * contrast * surplus, count)
        slopes = moved / (np.bincount(leaf, task.weight * contrast**2, count) + one_row) / data.scale
        for index in range(trees.leaf_counts[tree]):
            trees.booster.set_leaf_output(tree, index, slopes[index] if index < count else 0.0)
    return Trees(trees.booster.model_to_string())


def _leaf_means(values: Floats, task: Task, leaf: np.ndarray) -> Floats:
    return np.bincount(leaf, task.weight * values)[leaf] / np.bincount(leaf, task.weight)[leaf]
