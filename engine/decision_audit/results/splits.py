"""The one yes-or-no question about a feature that best explains a quantity, in words."""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Codes, Floats, Mask
from decision_audit.data.features import MISSING, Feature
from decision_audit.names import listing


@dataclass(frozen=True)
class Split:
    feature: int
    inside: Mask  # by code
    explained: float  # the share of the quantity's variance
    inside_words: str
    outside_words: str

    def holds(self, x: Codes) -> Mask:
        return self.inside[x[:, self.feature]]


def best_splits(x: Codes, values: Floats, weight: Floats, features: list[Feature], least_share: float) -> list[Split]:
    """Each feature's best split, the strongest first."""
    share = weight / weight.sum()
    centred = values - share @ values
    variance = share @ centred**2
    if variance <= 1e-12 * (share @ values**2):
        return []
    splits = []
    for index, (column, feature) in enumerate(zip(x.T, features, strict=False)):
        size, total = np.bincount(column, share), np.bincount(column, share * centred)
        order = np.flatnonzero(size)
        if feature.kind == "text":
            order = order[np.argsort(total[order] / size[order], kind="stable")]
        before, total_before = np.cumsum(size[order]), np.cumsum(total[order])
        allowed = np.flatnonzero((before >= least_share) & (before <= 1 - least_share))
        if allowed.size:
            differences = total_before[allowed] / (before * (1 - before))[allowed]
            best = np.argmax(explained := differences * total_before[allowed] / variance)
            inside, words = _question(feature, order[: allowed[best] + 1], order[allowed[best] + 1 :])
            splits.append(Split(index, inside, min(1.0, explained[best]), *words))
    return sorted(splits, key=lambda split: -split.explained)


def _question(feature: Feature, low: np.ndarray, high: np.ndarray) -> tuple[Mask, tuple[str, str]]:
    codes, name = np.arange(feature.size), f"`{feature.name}`"
    if feature.kind == "text":
        named = min(low, high, key=len)
        levels = [feature.show_level(code) for code in sorted(named)]
        levels_in_words = listing(levels, 4, "or")
        return np.isin(codes, named), (f"{name} is {levels_in_words}", f"{name} is not {levels_in_words}")
    if high[0] == MISSING:
        return codes < MISSING, (f"{name} is known", f"{name} is missing")
    gaps = " (or missing)" * int(high[-1] == MISSING)
    if feature.cuts == [0.5]:
        return codes <= low[-1], (f"{name} is 0", f"{name} is 1{gaps}")
    cut = feature.show_number(feature.cuts[low[-1]])
    return codes <= low[-1], (f"{name} ≤ {cut}", f"{name} > {cut}{gaps}")
