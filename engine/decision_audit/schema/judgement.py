"""The candidates, how they compare, and the verdict."""

from typing import Literal

from decision_audit.schema.base import Interval, Output


class Verdict(Output):
    deploy: str | None
    """A candidate's name, or null where nothing can be recommended."""
    evidence: Literal["clear", "leaning", "untested"]
    headline: str
    summary: str
    goal: str
    """The goal that was assumed, in words."""
    chance_best: float | None = None
    expected_loss: float | None = None
    """What following the verdict is expected to lose per person against the best candidate."""


class AverageEffect(Output):
    """Changes in the outcome as it was recorded, whatever the goal."""

    experimental: Interval | None = None
    difference_in_means: Interval | None = None
    observational_naive: Interval | None = None
    model_means: dict[str, float] = {}


class Candidate(Output):
    name: str
    value: Interval
    """Gain per person in the population over treating nobody, net of costs. More is always better."""
    treated_share: float
    basis: Literal["experiment", "model"]
    """`model` values come from the log alone and ignore hidden confounding."""
    chance_best: float | None = None


class Comparison(Output):
    a: str
    b: str
    difference: Interval
    """The value of a minus that of b, paired on the same rows."""


class CurvePoint(Output):
    fraction: float
    gain: Interval
    """Improvement in the outcome per person in the population when this top fraction is treated."""
    share_of_total: float | None = None
    """The gain over that of treating everyone; null where that cannot be told from zero."""


class UpliftCurve(Output):
    candidate: str
    points: list[CurvePoint]
    excess_area: Interval
    """The area between the curve and that of a random ranking."""


class UpliftCurves(Output):
    basis: Literal["experiment", "model"]
    curves: list[UpliftCurve]
    area_comparisons: list[Comparison]
