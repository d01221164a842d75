"""The scale on which an outcome is modelled: odds for yes or no, ratios for amounts, and otherwise differences."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.models.nodes import LINKS, ONE, Link, Node, Product, weighted_sum
from decision_audit.models.outliers import tamed

MOST_INDEX = 15.0
POWER = 1.5  # an amount's variance grows as this power of its mean: between a count's and a price's
SKEWED = 0.5  # an outcome of one sign is an amount if its standard deviation is this share of its mean


@dataclass(frozen=True)
class Family:
    """outcome = origin + unit × response, and the response's mean is link(index)."""

    link: str
    origin: float = 0.0
    unit: float = 1.0
    most: float = MOST_INDEX  # of the index

    @classmethod
    def of(cls, outcome: Floats) -> Self:
        low, high = float(outcome.min()), float(outcome.max())
        if np.all((outcome == low) | (outcome == high)):
            return cls("logistic", low, high - low or 1.0)
        usual = tamed(outcome)
        mean, sd = float(usual.mean()), float(usual.std())
        if (low >= 0 or high <= 0) and sd > SKEWED * abs(mean):
            return cls("exp", 0.0, mean, float(np.log(max(low / mean, high / mean))))
        return cls("identity", mean, sd)

    def response(self, outcome: Floats) -> Floats:
        return (outcome - self.origin) / self.unit

    def index(self, mean: float) -> float:
        if self.link == "identity":
            return mean
        return float(np.log(max(mean, 1e-6)) - (np.log(max(1 - mean, 1e-6)) if self.link == "logistic" else 0))

    def mean(self, index: Floats) -> Floats:
        return index if self.link == "identity" else LINKS[self.link](index.clip(-MOST_INDEX, self.most))

    def mean_node(self, index: Node) -> Node:
        return index if self.link == "identity" else Link(self.link, (index,), -MOST_INDEX, self.most)

    def slope(self, mean: Floats) -> Floats:
        """How far the mean moves with the index."""
        return mean if self.link == "exp" else self.variance(mean)

    def slope_node(self, mean: Node) -> Node:
        if self.link == "logistic":
            return Product((mean, weighted_sum([(mean, -1)], 1)))
        return mean if self.link == "exp" else ONE

    def variance(self, mean: Floats) -> Floats:
        """Up to a constant."""
        if self.link == "identity":
            return np.ones_like(mean)
        return mean * (1 - mean) if self.link == "logistic" else mean**POWER

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """Of the response's mean."""
        return {"identity": (None, None), "exp": (0.0, None), "logistic": (0.0, 1.0)}[self.link]

    @property
    def objective(self) -> dict[str, Any]:
        """In LightGBM's words."""
        name = {"identity": "l2", "exp": "tweedie", "logistic": "cross_entropy"}[self.link]
        return {"objective": name, "metric": name, "tweedie_variance_power": POWER}
