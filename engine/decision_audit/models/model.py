"""A fitted model: a constant, a curve for each feature, and weighted tree ensembles."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers
from decision_audit.threads import parallel_map

CHUNK_ROWS = 16_384  # small enough for a chunk to stay in the cache


class Ensemble(Protocol):
    def predict(self, x: Codes) -> Floats: ...

    def to_data(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Model:
    constant: float = 0.0
    curves: dict[int, Floats] = field(default_factory=dict)  # by feature: the value at each code
    ensembles: dict[Ensemble, float] = field(default_factory=dict)

    def predict(self, x: Codes) -> Floats:
        chunks = (x[start : start + CHUNK_ROWS] for start in range(0, len(x), CHUNK_ROWS))
        return np.concatenate([np.empty(0), *parallel_map(self._predict_chunk, chunks)])

    def _predict_chunk(self, x: Codes) -> Floats:
        total = np.full(len(x), self.constant)
        for feature, curve in self.curves.items():
            total += curve.take(x[:, feature])
        for ensemble, weight in self.ensembles.items():
            total += weight * ensemble.predict(x)
        return total


def blend(parts: Iterable[tuple[float, Model]]) -> Model:
    """The weighted sum of models is again a model."""
    constant = 0.0
    curves: dict[int, Floats] = {}
    ensembles: dict[Ensemble, float] = {}
    for share, model in parts:
        constant += share * model.constant
        for feature, curve in model.curves.items():
            curves[feature] = curves.get(feature, 0) + share * curve
        for ensemble, weight in model.ensembles.items():
            ensembles[ensemble] = ensembles.get(ensemble, 0) + share * weight
    return Model(float(constant), curves, ensembles)


def average(models: list[Model]) -> Model:
    return blend((1 / len(models), model) for model in models)


@dataclass(frozen=True)
class CrossFit:
    """Members that each left out one fold of the rows, and the model made of them all."""

    whole: Model
    members: list[Model]
    held_out: Floats  # for each row it was fitted on, the prediction of the member that left it out

    def predict(self, x: Codes, fold: Integers) -> Floats:
        """Rows that belong to a fold go to the member that left it out; those of fold -1 to the whole."""
        return predict_by_fold([*self.members, self.whole], x, fold % (len(self.members) + 1))


def predict_by_fold(models: list[Model], x: Codes, fold: Integers) -> Floats:
    predictions = np.empty(len(x))
    for index, model in enumerate(models):
        predictions[fold == index] = model.predict(x[fold == index])
    return predictions
