"""The engine's use of LightGBM."""

import re
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from decision_audit.arrays import Codes, Floats, Integers
from decision_audit.data.features import CODES, MISSING, Feature
from decision_audit.models.task import Task

# Each call runs on one thread and `threads.parallel_map` runs calls side by side. So results cannot depend
# on the number of cores, and no OpenMP pool spins on a busy machine or breaks after a fork.
COMMON = {
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "metric": "none",
    "min_data_in_leaf": 0,
    "verbosity": -1,
}
_AS_FLOAT = np.where(np.arange(CODES) == MISSING, np.nan, np.arange(CODES)).astype(np.float32)


def silence_this_thread(booster: lightgbm.Booster) -> None:
    """LightGBM keeps its verbosity per thread, and sets it only in calls that take parameters."""
    booster.predict(np.zeros((1, booster.num_feature())), num_iteration=1, num_threads=1, verbosity=-1)


class Trees:
    def __init__(self, text: str) -> None:
        self.text = text
        self.booster = lightgbm.Booster(model_str=text)

    def predict(self, x: Codes) -> Floats:
        return np.asarray(self.booster.predict(_AS_FLOAT.take(x), num_threads=1))

    def leaves(self, x: Codes) -> Integers:
        """(rows, trees)"""
        return np.asarray(self.booster.predict(_AS_FLOAT.take(x), pred_leaf=True, num_threads=1)).reshape(len(x), -1)

    @cached_property
    def leaf_counts(self) -> list[int]:
        return [int(count) for count in re.findall(r"^num_leaves=(\d+)$", self.text, re.MULTILINE)]

    def to_data(self) -> dict[str, Any]:
        return {"kind": "lightgbm", "text": self.text}


class TrainingSet:
    """A task binned once for many fits. LightGBM works in single precision, so the target is standardised."""

    def __init__(self, task: Task, features: list[Feature]) -> None:
        self.centre = task.average
        self.weight = task.leverage / task.leverage.mean()  # so that a hessian of n means n typical rows
        deviation = task.target - self.centre
        self.scale = float(np.sqrt(np.mean(self.weight * deviation**2))) or 1.0
        self.target = deviation / self.scale
        texts = [index for index, feature in enumerate(features[: task.x.shape[1]]) if feature.kind == "text"]
        # The values are bins already, so LightGBM needs few rows to find its own; on a wide table that is slow.
        binning = COMMON | {"bin_construct_sample_cnt": int(np.clip(10**6 / task.x.shape[1], 2_000, 20_000))}
        self.dataset = lightgbm.Dataset(
            _AS_FLOAT[task.x], self.target, weight=self.weight, categorical_feature=texts, params=binning
        ).construct()

    def part(self, rows: Integers) -> lightgbm.Dataset:
        return self.dataset.subset(rows.tolist()).construct()
