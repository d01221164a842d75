"""Boosted trees, stopped where rows that they were not grown on stop improving."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from decision_audit.arrays import Codes, Floats, Integers
from decision_audit.data.features import Feature
from decision_audit.data.sample import MEMBER_FOLDS
from decision_audit.models import tuning
from decision_audit.models.growing import COMMON, TrainingSet, silence_this_thread
from decision_audit.models.lightgbm_text import read_trees
from decision_audit.models.model import column_of
from decision_audit.models.nodes import Linear
from decision_audit.models.noise import dispersion
from decision_audit.models.task import Task
from decision_audit.models.terms import Term
from decision_audit.models.thinning import thin
from decision_audit.models.trees import Tree, Trees
from decision_audit.threads import parallel_map

STRIDE, PATIENCE, MOST_ROUNDS = 3, 9, 300
# A stride must remove this share of the loss: on huge tables, tiny gains would go on for hundreds of rounds.
LEAST_GAIN = 1e-5


@dataclass(frozen=True)
class Boosted:
    held_out: Floats  # each row's prediction by trees that were grown without it


def boost(task: Task, features: list[Feature], *, learning_rate: float) -> Boosted:
    fold = task.folds(MEMBER_FOLDS)
    settings = tuning.TREES | {"learning_rate": learning_rate}
    members = _grow_on_task(task, features, range(task.x.shape[1]), fold, MEMBER_FOLDS, settings)
    return Boosted(task.average + join(members, task.x, fold).values)


def boost_what_is_left(task: Task, features: list[Feature], columns: Sequence[int]) -> Term | None:
    """Trees for the task's departure from its average, if the rows of fold 0 clearly bear them out."""
    fold = task.folds(MEMBER_FOLDS)
    members = _grow_on_task(task, features, columns, fold, 1, tuning.TREES, tuning.TREES_EVIDENCE)
    if not members:
        return None
    # A few extreme outcomes can pass for a gain in loss, but not for agreement among many rows.
    trees, error = join(members, task.x, fold), task.target - task.average
    agreement = np.bincount(task.unit, (fold == 0) * task.leverage * error * trees.values)
    return trees if agreement.sum() > tuning.TREES_AGREEMENT * np.linalg.norm(agreement) else None


def _grow_on_task(
    task: Task,
    features: list[Feature],
    columns: Sequence[int],
    fold: Integers,
    count: int,
    settings: dict[str, Any],
    evidence: float = 0,
) -> list[list[Tree]]:
    """`evidence` is the log-likelihood that the trees must gain on the rows that they leave out."""
    deviation, leverage = task.target - task.average, task.leverage
    rows, factor = thin(leverage * np.abs(deviation), tuning.TREE_ROWS)
    weight, deviation = leverage[rows] * factor, deviation[rows]
    weight /= weight.mean() or 1  # so that a hessian of n means n typical rows
    scale = float(np.sqrt(np.mean(weight * deviation**2)))
    if scale < 1e-9 or not columns:
        return []
    data = TrainingSet(task.x[rows], features, columns, deviation / scale, weight)
    noise = dispersion(weight * deviation / scale, weight, task.unit[rows])
    least_gain = 2 * evidence * noise / max(int(np.sum(fold[rows] < count)), 1)
    return grow(data, fold[rows], count, {"objective": "l2", "metric": "l2"} | settings, scale, least_gain)


def grow(
    data: TrainingSet, fold: Integers, count: int, settings: dict[str, Any], scale: float = 1, least_gain: float = 0
) -> list[list[Tree]]:
    """A member for each of the first `count` folds, grown without it. None, where trees do not help."""
    if np.bincount(fold, minlength=max(count, 2)).min() < 2:
        return []
    leaves = {"boost_from_average": False, "num_leaves": int(np.clip(np.sqrt(len(fold) / 1_000), 8, 16))}

    def start(left_out: int) -> lightgbm.Booster:
        booster = lightgbm.Booster(COMMON | leaves | settings, data.part(np.flatnonzero(fold != left_out)))
        return booster.add_valid(data.part(np.flatnonzero(fold == left_out)), "held out")

    def advance(booster: lightgbm.Booster) -> float:
        silence_this_thread(booster)
        for _ in range(STRIDE):
            booster.update()
        return booster.eval_valid()[0][2]

    boosters = [start(left_out) for left_out in range(count)]
    best_loss, best_rounds = sum(booster.eval_valid()[0][2] for booster in boosters), 0
    first_loss = best_loss
    for rounds in range(STRIDE, MOST_ROUNDS + 1, STRIDE):
        loss = sum(parallel_map(advance, boosters))
        if loss < best_loss - abs(best_loss) * LEAST_GAIN:
            best_loss, best_rounds = loss, rounds
        elif rounds - best_rounds >= PATIENCE:
            break
    if not best_rounds or best_loss > first_loss - abs(first_loss) * least_gain:
        return []
    return [read_trees(booster.model_to_string(best_rounds), scale / count, data.columns) for booster in boosters]


def join(members: list[list[Tree]], x: Codes, fold: Integers) -> Term:
    """The members' mean, and each row's value under the member that left it out, or else under the first."""
    values = np.zeros(len(x))
    if not members or not all(members):
        return Term(Linear(np.zeros(1)), values)
    member = np.where(fold < len(members), fold, 0)
    for index, trees in enumerate(members):
        rows = np.flatnonzero(member == index)
        values[rows] = len(members) * column_of(Trees(trees), x.take(rows, axis=0))
    return Term(Trees([tree for trees in members for tree in trees]), values)
