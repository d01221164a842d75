"""EconML's causal forest as a reference, with its trees exported as arrays."""

from typing import Any

import numpy as np

from decision_audit.arrays import Codes, Floats
from decision_audit.data.features import MISSING, Feature
from decision_audit.models.model import Model
from decision_audit.models.task import Task
from decision_audit.schema.request import ForestSettings
from decision_audit.threads import thread_count

MOST_DUMMIES = 30


class ExportedForest:
    """Like EconML, it averages each leaf's moment equations over the trees and then solves them."""

    def __init__(self, inputs: list[list[int]], trees: list[dict[str, Any]]) -> None:
        self.inputs = inputs
        self.trees = [{name: np.asarray(part) for name, part in tree.items()} for tree in trees]

    def predict(self, x: Codes) -> Floats:
        design = _design(x, self.inputs)
        moments, jacobians = np.zeros((len(x), 2)), np.zeros((len(x), 4))
        for tree in self.trees:
            node = np.zeros(len(x), int)
            while (moving := np.flatnonzero(tree["left"][node] >= 0)).size:
                at = node[moving]
                goes_left = design[moving, tree["input"][at]] <= tree["threshold"][at]
                node[moving] = np.where(goes_left, tree["left"][at], tree["right"][at])
            moments += tree["moment"][node]
            jacobians += tree["jacobian"][node]
        return np.einsum("ij,ij->i", np.linalg.pinv(jacobians.reshape(-1, 2, 2))[:, 0], moments)

    def to_data(self) -> dict[str, Any]:
        trees = [{name: part.tolist() for name, part in tree.items()} for tree in self.trees]
        return {"kind": "econml", "inputs": self.inputs, "trees": trees}


def fit_econml(task: Task, features: list[Feature], settings: ForestSettings, seed: int) -> Model:
    from econml.grf import CausalForest  # takes seconds to import, and most audits never need it

    inputs = [
        [index, level]
        for index, feature in enumerate(features[: task.x.shape[1]])
        for level in ([*range(len(feature.shown))[:MOST_DUMMIES], MISSING] if feature.kind == "text" else [-1])
    ]
    forest = CausalForest(
        settings.trees,
        min_samples_leaf=settings.leaf_size,
        max_samples=max(4, int(settings.sample_share * len(task))),
        honest=settings.honest,
        inference=False,
        n_jobs=thread_count(),
        random_state=seed,
    ).fit(_design(task.x, inputs), task.contrast, task.response, sample_weight=task.weight)
    trees = [
        {
            "left": tree.children_left,
            "right": tree.children_right,
            "input": tree.feature,
            "threshold": tree.threshold,
            "moment": tree.precond,
            "jacobian": tree.jac,
        }
        for tree in (estimator.tree_ for estimator in forest.estimators_)
    ]
    return Model(ensembles={ExportedForest(inputs, trees): 1.0})


def _design(x: Codes, inputs: list[list[int]]) -> Floats:
    """An input is a feature and a level: the level's dummy, or the feature's bin where the level is -1."""
    return np.column_stack([x[:, j] if level < 0 else x[:, j] == level for j, level in inputs]).astype(float)
