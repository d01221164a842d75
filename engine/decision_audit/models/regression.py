"""The model behind `auto` and `combined`: a smooth curve for each feature, plus other models' predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from decision_audit.arrays import Floats
from decision_audit.models.basis import Basis
from decision_audit.models.model import Model, blend
from decision_audit.models.noise import precisions
from decision_audit.models.shrinkage import Prior, posterior
from decision_audit.models.task import Task

MOST_CURVES = 30
CHUNK_ROWS = 16_384


@dataclass(frozen=True)
class Signal:
    """Another model's predictions for the task's rows, and what slope on them to expect."""

    model: Model
    values: Floats
    slope: float
    doubt: float  # the slope's prior standard deviation


@dataclass(frozen=True)
class Hint:
    """Curves that the true ones may resemble, one by one or all together. Their variances sum to one."""

    coefficients: dict[int, Floats]  # by feature, on its shapes
    strength: float  # against that of a free curve


class Regression:
    """`spread` is the curves' expected total variance, as a share of the outcome's noise."""

    def __init__(
        self, task: Task, basis: Basis, signals: Sequence[Signal], spread: float, hints: Sequence[Hint] = ()
    ) -> None:
        self.task, self.basis, self.signals, self.spread, self.hints = task, basis, signals, spread, hints
        self.centres = [float(signal.values.mean()) for signal in signals]
        self.error = task.target - sum(s.slope * (s.values - c) for s, c in zip(signals, self.centres, strict=True))
        self.offset = float(np.average(self.error, weights=task.leverage))
        self.error -= self.offset
        self.noise = float(np.average((task.contrast * self.error) ** 2, weights=task.weight))
        self.precision = precisions(task, self.error)
        self.chosen = self._choose_features()

    def _choose_features(self) -> list[int]:
        """On a wide table only the most promising features get a curve; the trees still see them all."""
        count = self.task.x.shape[1]
        if count <= MOST_CURVES:
            return list(range(count))
        promise = self.basis.association(self.task.x, self.precision * self.error) / self.precision.sum()
        for hint in self.hints:
            for feature, coefficients in hint.coefficients.items():
                promise[feature] += MOST_CURVES * hint.strength * np.sum(coefficients**2)
        return sorted(np.argsort(-promise, kind="stable")[:MOST_CURVES].tolist())

    def design(self, rows: slice) -> Floats:
        """Columns: a constant, the signals, the curves' shapes."""
        x = self.task.x[rows]
        signals = [signal.values[rows] - centre for signal, centre in zip(self.signals, self.centres, strict=True)]
        return np.column_stack([np.ones(len(x)), *signals, self.basis.design(x, self.chosen)])

    @cached_property
    def prior(self) -> Prior:
        count, owners = len(self.chosen), np.array(self.basis.owners(self.chosen), int)
        of_feature = owners[:, None] == np.arange(count)  # (shapes, features)
        hinted = [hint.strength * self._on_shapes(hint) for hint in self.hints]
        free = np.eye(len(owners)) / np.sqrt(self.task.x.shape[1])
        curves = np.column_stack([*hinted, free, *(hint[:, None] * of_feature for hint in hinted)])
        singles = 1 + len(self.signals) + len(hinted)  # groups of one: the constant, slopes, whole hints
        curve_variance = self.spread * self.noise
        return Prior(
            directions=block_diag(np.eye(1 + len(self.signals)), curves),
            group=np.r_[:singles, singles + owners, singles + np.tile(np.arange(count), len(hinted))],
            variance=np.r_[
                100 * self.noise, [s.doubt**2 for s in self.signals], [curve_variance] * (len(hinted) + count)
            ],
            pooled=np.arange(singles + count) >= singles,
        )

    def _on_shapes(self, hint: Hint) -> Floats:
        return np.concatenate([hint.coefficients.get(j, np.zeros(self.basis.tables[j].shape[1])) for j in self.chosen])

    @cached_property
    def posterior(self) -> tuple[Floats, Floats]:
        """How far the coefficients lie from their prior means, and a square root of their covariance."""
        size = len(self.prior.directions)
        gram, moment = np.zeros((size, size)), np.zeros(size)
        for start in range(0, len(self.task), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            root = np.sqrt(self.precision[rows])
            design = self.design(rows)
            design *= root[:, None]
            gram += design.T @ design
            moment += design.T @ (root * self.error[rows])
        return posterior(self.prior, gram, moment)

    @property
    def prior_mean(self) -> Floats:
        slopes = [signal.slope for signal in self.signals]
        return np.r_[self.offset, slopes, np.zeros(len(self.basis.owners(self.chosen)))]

    @property
    def coefficients(self) -> Floats:
        return self.prior_mean + self.posterior[0]

    @property
    def slopes(self) -> Floats:
        return self.coefficients[1 : 1 + len(self.signals)]

    @cached_property
    def own_part(self) -> Model:
        """The model less its signals."""
        curves = self.basis.curves(self.coefficients[1 + len(self.signals) :], self.chosen)
        return Model(float(self.coefficients[0] - self.slopes @ self.centres), curves)

    @property
    def model(self) -> Model:
        signals = zip(self.slopes.tolist(), (signal.model for signal in self.signals), strict=True)
        return blend([(1, self.own_part), *signals])
