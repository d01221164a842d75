"""What drives the effect, and whom the models treat differently."""

from decision_audit.schema.base import Interval, Output


class FeatureImportance(Output):
    feature: str
    share: float
    """Its part in the variation of the predicted effect. The shares sum to one."""


class ScoreGroup(Output):
    group: int
    """1 holds the highest scores."""
    predicted: float | None
    """Null for a score that is only a ranking."""
    measured: Interval | None
    """Null where the group lacks an arm."""
    treated_rows: int
    control_rows: int


class Segment(Output):
    rule: str
    share: float
    effect: Interval
    """Estimated on rows that played no part in finding the segment."""


class Explanation(Output):
    """Effects here are improvements: under the goal `less`, a fall in the outcome is positive."""

    candidate: str
    importance: list[FeatureImportance]
    score_groups: list[ScoreGroup]
    segments: list[Segment]


class Marker(Output):
    feature: str
    strength: float
    """From 0 to 1: how well this feature alone tells whom OM treats rather than EM."""
    description: str


class Disagreement(Output):
    share: float
    only_om_treats: float
    only_em_treats: float
    markers: list[Marker]
