"""The shapes from which each feature's curve is built."""

from functools import cache

import numpy as np
from scipy.special import ndtri

from decision_audit.arrays import Codes, Floats
from decision_audit.data.features import CODES, MISSING, RARE, Feature, code_shares
from decision_audit.models import tuning

MOST_LEVELS, CUTS, FEW_VALUES = 24, 40, 3


class Basis:
    """Per feature a table (codes, shapes), with mean zero and total variance one in the population."""

    def __init__(self, features: list[Feature], x: Codes) -> None:
        self.features, self.shares = features, code_shares(x)
        self.tables = [_shapes(feature, share) for feature, share in zip(features, self.shares, strict=True)]
        self.conditions = cache(self._conditions)

    def design(self, x: Codes, chosen: list[int]) -> Floats:
        return np.hstack([np.empty((len(x), 0)), *(self.tables[j].take(x[:, j], axis=0) for j in chosen)])

    def owners(self, chosen: list[int]) -> list[int]:
        """For each column of the design, its feature's position in `chosen`."""
        return [position for position, j in enumerate(chosen) for _ in range(self.tables[j].shape[1])]

    def association(self, x: Codes, values: Floats) -> Floats:
        """Per feature, how far the centred values line up with its shapes."""
        pairs = zip(x.T, self.tables, strict=False)
        return np.array([np.sum((np.bincount(column, values, len(table)) @ table) ** 2) for column, table in pairs])

    def varying(self, count: int) -> list[int]:
        """Those of the first `count` features that are not the same for everyone."""
        return [j for j in range(count) if self.tables[j].shape[1]]

    def main_shape(self, feature: int) -> Floats:
        """With variance one: a number's first wave, which an outlier cannot sway, or a text's most frequent level."""
        shape = self.tables[feature][:, len(tuning.TRENDS) * self.is_ordered(feature)]
        return shape / max(np.sqrt(self.shares[feature] @ shape[:CODES] ** 2), 1e-3)

    def is_ordered(self, feature: int) -> bool:
        """A number with values enough for a trend."""
        values = int(np.count_nonzero(self.shares[feature][:MISSING]))
        return self.features[feature].kind != "text" and values > FEW_VALUES

    def rarity(self, feature: int) -> Floats:
        """Of each code: one where all are as frequent."""
        return 1 / (np.count_nonzero(self.shares[feature]) * self.shares[feature] + 1e-5)

    def _conditions(self, feature: int) -> Floats:
        """(conditions, codes): each level and all others; or each side of some cuts, and whether it is missing."""
        share, codes = self.shares[feature], np.arange(CODES)
        present = np.flatnonzero(share)
        if self.features[feature].kind == "text":
            holds = present[:, None] == codes
        else:
            below = np.cumsum(share[:MISSING])
            cuts = np.unique(np.searchsorted(below, below[-1] * np.arange(1, CUTS) / CUTS))
            cuts = np.union1d(cuts, present[present < MISSING][-2:-1])
            holds = np.vstack([codes <= cuts[:, None], (codes == MISSING)[None][: int(share[MISSING] > 0)]])
        return np.vstack([holds, ~holds]).astype(float)

    def has_many_levels(self, feature: int) -> bool:
        """Its shapes cover only the most frequent levels, so `models.levels` fits it."""
        return len(self.features[feature].levels) > MOST_LEVELS


def _shapes(feature: Feature, share: Floats) -> Floats:
    if share.max() == 1:
        return np.empty((feature.size, 0))
    if feature.kind == "text":
        frequent = np.argsort(-share, kind="stable")[: MOST_LEVELS + 2]
        shapes = (np.arange(CODES)[:, None] == frequent[share[frequent] > 0]).astype(float)
    else:
        shapes = _number_shapes(feature, share)
    shapes = shapes - share @ shapes
    shapes /= max(np.sqrt(share @ (shapes**2).sum(axis=1)), 0.1)
    return np.vstack([shapes, np.tile(shapes[RARE], (feature.size - CODES, 1))])


def _number_shapes(feature: Feature, share: Floats) -> Floats:
    """Two trends, in the rank's normal score and in the value itself, and then cosines of the rank.

    Cosines that fade as 1/k are the main shapes of a random walk: mostly smooth, but able to bend or step.
    """
    known = share[:MISSING] / share[:MISSING].sum()
    rank, count = np.cumsum(known) - known / 2, int(np.count_nonzero(known))
    wave = np.arange(1, min(tuning.WAVES, count - 1) + 1)
    shapes = np.cos(np.pi * rank[:, None] * wave) / wave
    if count > FEW_VALUES:
        trends = np.column_stack([ndtri(rank.clip(0.002, 0.998)), _bin_values(feature)])
        trends -= known @ trends
        shapes = np.hstack([tuning.TRENDS * (trends / np.sqrt(known @ trends**2)).clip(-6, 6), shapes])
    shapes = np.vstack([shapes, known @ shapes])
    return np.column_stack([shapes, np.arange(CODES) == MISSING]) if share[MISSING] else shapes


def _bin_values(feature: Feature) -> Floats:
    """Roughly the middle of each bin, on a scale that cannot overflow."""
    cuts = np.array(feature.cuts) if len(feature.cuts) > 1 else np.arange(MISSING - 1.0)
    cuts = cuts / np.abs(cuts).max()
    edges = np.r_[2 * cuts[0] - cuts[1], cuts, 2 * cuts[-1] - cuts[-2]]
    return (edges[:-1] / 2 + edges[1:] / 2).take(np.arange(MISSING), mode="clip")
