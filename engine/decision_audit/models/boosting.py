"""Boosted trees, cross-fitted, stopped where the held-out folds stop improving."""

from typing import Any

import lightgbm
import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.data.features import Feature
from decision_audit.data.sample import MEMBER_FOLDS
from decision_audit.models.model import CrossFit, Model, average
from decision_audit.models.task import Task
from decision_audit.models.trees import COMMON, TrainingSet, Trees, silence_this_thread
from decision_audit.threads import parallel_map

STRIDE, PATIENCE, MOST_ROUNDS = 3, 9, 300
# A stride must remove this share of the loss: on huge tables, tiny gains would go on for hundreds of rounds.
LEAST_GAIN = 1e-5


class _Member:
    def __init__(self, data: TrainingSet, held_out: Integers, rest: Integers, settings: dict[str, Any]) -> None:
        self.rows, self.target, self.weight = held_out, data.target[held_out], data.weight[held_out]
        self.booster = lightgbm.Booster(settings, data.part(rest))
        self.booster.add_valid(data.part(held_out), "held out")
        self.predictions: Floats = np.zeros(len(held_out))

    def advance(self) -> float:
        """Grows a stride of trees and returns the held-out loss."""
        silence_this_thread(self.booster)
        for _ in range(STRIDE):
            self.booster.update()
        return self.booster.eval_valid(self._loss)[0][2]

    def _loss(self, predictions: Floats, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        self.predictions = predictions.copy()
        return "loss", float(self.weight @ (self.target - predictions) ** 2), False


def boost(task: Task, features: list[Feature], *, pace: float = 0.15) -> CrossFit:
    data, fold = TrainingSet(task, features), task.folds(MEMBER_FOLDS)
    settings = COMMON | {
        "objective": "l2",
        "boost_from_average": False,
        "learning_rate": pace,
        "num_leaves": int(np.clip(np.sqrt(len(task) / 1_000), 8, 16)),
        "min_sum_hessian_in_leaf": 20,
    }
    members = [
        _Member(data, np.flatnonzero(fold == k), np.flatnonzero(fold != k), settings) for k in range(MEMBER_FOLDS)
    ]
    best_loss, best_rounds = float(data.weight @ data.target**2), 0
    best = [member.predictions for member in members]
    for rounds in range(STRIDE, MOST_ROUNDS + 1, STRIDE):
        loss = sum(parallel_map(_Member.advance, members))
        if loss < best_loss * (1 - LEAST_GAIN):
            best_loss, best_rounds, best = loss, rounds, [member.predictions for member in members]
        elif rounds - best_rounds >= PATIENCE:
            break

    held_out, models = np.empty(len(task)), []
    for member, predictions in zip(members, best, strict=True):
        held_out[member.rows] = data.centre + data.scale * predictions
        grown = [Trees(member.booster.model_to_string(best_rounds))] if best_rounds else []
        models.append(Model(data.centre, ensembles=dict.fromkeys(grown, data.scale)))
    return CrossFit(average(models), models, held_out)
