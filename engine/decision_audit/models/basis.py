"""The shapes from which each feature's curve is built."""

import numpy as np

from decision_audit.arrays import Codes, Floats
from decision_audit.data.features import MISSING, Feature, code_shares

WAVES, MOST_LEVELS = 6, 24


class Basis:
    """Per feature a table (CODES, shapes), with mean zero and total variance one in the population."""

    def __init__(self, features: list[Feature], x: Codes) -> None:
        self.features, self.shares = features, code_shares(x)
        self.tables = [_shapes(feature, share) for feature, share in zip(features, self.shares, strict=True)]

    def design(self, x: Codes, chosen: list[int]) -> Floats:
        return np.hstack([np.empty((len(x), 0)), *(self.tables[j].take(x[:, j], axis=0) for j in chosen)])

    def owners(self, chosen: list[int]) -> list[int]:
        """For each column of the design, its feature's position in `chosen`."""
        return [position for position, j in enumerate(chosen) for _ in range(self.tables[j].shape[1])]

    def curves(self, coefficients: Floats, chosen: list[int]) -> dict[int, Floats]:
        owners = np.array(self.owners(chosen))
        return {j: self.tables[j] @ coefficients[owners == position] for position, j in enumerate(chosen)}

    def association(self, x: Codes, values: Floats) -> Floats:
        """Per feature, how far the centred values line up with its shapes."""
        sums = (np.bincount(column, values, len(self.shares[0])) for column in x.T)
        return np.array([np.sum((total @ table) ** 2) for total, table in zip(sums, self.tables, strict=False)])


def _shapes(feature: Feature, share: Floats) -> Floats:
    identity = np.eye(len(share))
    if feature.kind == "text":
        frequent = np.argsort(-share, kind="stable")[:MOST_LEVELS]
        shapes = identity[:, frequent[share[frequent] > 0]]
    else:
        # Cosines of the rank that fade as 1/k are the main shapes of a random walk: mostly smooth, but
        # able to bend or step.
        known = share[:MISSING] / (share[:MISSING].sum() or 1)
        rank, wave = (np.cumsum(known) - known / 2, np.arange(1, min(WAVES, int(np.count_nonzero(known)) - 1) + 1))
        waves = np.cos(np.pi * rank[:, None] * wave) / wave
        shapes = np.vstack([waves, known @ waves])
        if share[MISSING]:
            shapes = np.column_stack([shapes, identity[MISSING]])
    shapes = shapes - share @ shapes
    return shapes / max(np.sqrt(share @ (shapes**2).sum(axis=1)), 0.1)
