"""The columns of a regression: other models' predictions, and a smooth curve for each feature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.linalg import block_diag

from decision_audit.arrays import Codes, Floats
from decision_audit.models import tuning
from decision_audit.models.basis import Basis
from decision_audit.models.shrinkage import Prior
from decision_audit.models.thinning import thin

Mixing = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Hint:
    """Curves that the true ones may resemble, one by one or all together. Their variances sum to one."""

    coefficients: dict[int, Floats]  # by feature, on its shapes
    strength: float  # against that of a free curve


def promising(basis: Basis, x: Codes, score: Floats, hints: Sequence[Hint] = ()) -> list[int]:
    """The features that vary: on a wide table, in order of how far they line up with the rows' scores."""
    varying = basis.varying(x.shape[1])
    if len(varying) <= tuning.FULL_CURVES:
        return varying
    promise = basis.association(x, score) / (float(score @ score) or 1)
    for hint in hints:
        for feature, coefficients in hint.coefficients.items():
            promise[feature] += tuning.HINT_PROMISE * hint.strength * np.sum(coefficients**2)
    return by_promise(basis, promise)


def by_promise(basis: Basis, promise: Floats) -> list[int]:
    return sorted(basis.varying(len(promise)), key=lambda feature: -promise[feature])


def tree_features(basis: Basis, ranked: list[int], rows: int) -> list[int]:
    """Trees would overfit many levels. The luck that ranked a feature high has gone into its curve by now."""
    most = tuning.TREE_FEATURES // (1 if rows < tuning.FEW_ROWS else 2)  # many rows rank the features more surely
    return sorted([j for j in ranked if not basis.has_many_levels(j)][:most])


def _tables(basis: Basis, ranked: list[int], most_shapes: int) -> dict[int, Floats]:
    """Every number gets its two trends while there is room, and then the first few get all their shapes."""
    tables: dict[int, Floats] = {}
    room = most_shapes
    for j in ranked:
        table = basis.tables[j] if basis.features[j].kind == "text" else basis.tables[j][:, :2]
        if table.shape[1] <= room or not tables:
            tables[j], room = table, room - table.shape[1]
    for j in list(tables)[: tuning.FULL_CURVES]:
        if (more := basis.tables[j].shape[1] - tables[j].shape[1]) <= room:
            tables[j], room = basis.tables[j], room - more
    return tables


class Design:
    """The chosen features' shapes on some rows. Leading columns, and a scale for the shapes, come with each call.

    On many rows XᵀWX comes from a part of them. That moves a coefficient by a few percent of its own size and adds
    none of the outcome's noise, since XᵀWy is always exact.
    """

    def __init__(
        self,
        basis: Basis,
        x: Codes,
        ranked: list[int],
        importance: Floats,
        most_shapes: int = 600,
        most_rows: int | None = None,
    ) -> None:
        self.candidates = max(1, len(ranked))
        chosen = [j for j in ranked if not basis.has_many_levels(j)][: tuning.MOST_CURVES]
        self.tables = _tables(basis, chosen, most_shapes)
        self.kept = len(self.tables) / (sum(not basis.has_many_levels(j) for j in ranked) or 1) or 1.0
        widths = [table.shape[1] for table in self.tables.values()]
        self.owners = np.repeat(np.arange(len(widths)), widths)
        self.codes = {j: np.ascontiguousarray(x[:, j]) for j in self.tables}
        most_rows = most_rows or tuning.GRAM_ROWS
        if len(x) > most_rows:  # rows with a rare code must be in it, or that code would seem unobserved
            importance = importance * sum(basis.rarity(j).take(codes, mode="clip") for j, codes in self.codes.items())
        self.rows, self.factor = thin(importance, most_rows)
        self.is_whole = isinstance(self.rows, slice)
        shapes = (table.T.take(self.codes[j][self.rows], axis=1) for j, table in self.tables.items())
        self.shapes = np.vstack([np.empty((0, len(importance[self.rows]))), *shapes])  # (shapes, rows)

    def gram(self, columns: Floats, scale: Floats, precision: Floats, mixing: Mixing | None = None) -> Floats:
        """`columns` is (columns, rows). `mixing` changes each column first, and may draw on all its rows."""
        root = np.sqrt(precision[self.rows] * self.factor)
        if mixing:
            shapes = (scale * table.T.take(self.codes[j], axis=1) for j, table in self.tables.items())
            mixed = root * np.vstack([mixing(block)[:, self.rows] for block in chain([columns], shapes)])
            return mixed @ mixed.T
        matrix = np.empty((len(columns) + len(self.shapes), len(root)))
        np.multiply(columns[:, self.rows], root, out=matrix[: len(columns)])
        np.multiply(self.shapes, root * scale[self.rows], out=matrix[len(columns) :])
        return matrix @ matrix.T

    def moment(self, columns: Floats, scale: Floats, score: Floats) -> Floats:
        scaled = scale * score
        if self.is_whole:
            return np.r_[columns @ score, self.shapes @ scaled]
        sums = (np.bincount(self.codes[j], scaled, len(table)) @ table for j, table in self.tables.items())
        return np.concatenate([columns @ score, *sums])

    def predict(self, columns: Floats, scale: Floats, coefficients: Floats) -> Floats:
        slopes, on_shapes = np.split(coefficients, [len(columns)])
        if self.is_whole:
            return slopes @ columns + scale * (on_shapes @ self.shapes)
        return slopes @ columns + scale * sum(curve.take(self.codes[j]) for j, curve in self.curves(on_shapes).items())

    def by_feature(self, on_shapes: Floats) -> dict[int, Floats]:
        return {j: on_shapes[self.owners == place] for place, j in enumerate(self.tables)}

    def curves(self, on_shapes: Floats) -> dict[int, Floats]:
        return {j: self.tables[j] @ coefficients for j, coefficients in self.by_feature(on_shapes).items()}

    def prior(self, column_sds: Sequence[float], curve_variance: float, hints: Sequence[Hint] = ()) -> Prior:
        """`curve_variance` is what the free curves are expected to have in all."""
        count = len(self.tables)
        of_feature = self.owners[:, None] == np.arange(count)  # (shapes, features)
        hinted = [hint.strength * self._on_shapes(hint) for hint in hints]
        free = np.eye(len(self.owners)) / np.sqrt(self.candidates)
        # Normals: the columns' slopes, each hint as a whole, the free shapes, and each hint's curves one by one.
        curves = np.column_stack([*hinted, free, *(hint[:, None] * of_feature for hint in hinted)])
        singles = len(column_sds) + len(hinted)
        group = np.r_[:singles, singles + self.owners, singles + np.tile(np.arange(count), len(hinted))]
        directions = block_diag(np.eye(len(column_sds)), curves)
        variance = np.r_[np.square(column_sds), [curve_variance] * (len(hinted) + count)]
        used = directions.any(axis=0) & (variance[group] > 0)
        return Prior(
            directions=directions[:, used],
            group=group[used],
            variance=variance,
            pooled=np.arange(singles + count) >= singles,
            kept=self.kept,
        )

    def _on_shapes(self, hint: Hint) -> Floats:
        on_shapes = np.zeros(len(self.owners))
        for place, (j, table) in enumerate(self.tables.items()):
            known = hint.coefficients.get(j, np.empty(0))[: table.shape[1]]
            on_shapes[np.flatnonzero(self.owners == place)[: len(known)]] = known
        return on_shapes


def as_hint(basis: Basis, x: Codes, values: Floats, strength: float) -> Hint:
    """The curves that come closest to the values."""
    values, ones = values - values.mean(), np.ones(len(x))
    design = Design(basis, x, promising(basis, x, values), ones)
    gram = design.shapes @ design.shapes.T / len(x)
    coefficients = np.linalg.solve(gram + tuning.HINT_RIDGE * np.eye(len(gram)), design.shapes @ values / len(x))
    variance = coefficients @ (gram * (design.owners[:, None] == design.owners)) @ coefficients
    return Hint(design.by_feature(coefficients / np.sqrt(variance)) if variance > 1e-18 else {}, strength)
