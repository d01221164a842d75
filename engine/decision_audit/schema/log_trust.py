"""How far a log can be trusted on its own."""

from typing import Literal

from decision_audit.schema.base import Output

Outcome = Literal["pass", "caution", "fail"]


class HeuristicTest(Output):
    name: Literal["propensity_skew", "bias_signs", "ranking_condition", "consistent_moderation"]
    outcome: Outcome
    figures: dict[str, float | None]
    reason: str


class Violation(Output):
    feature: str
    with_propensity: float
    with_effect: float
    strong: bool


class Diagnostics(Output):
    """The paper's four tests (section 5.2). They can refute a ranking, never certify it."""

    outcome: Outcome
    reason: str
    tests: list[HeuristicTest]
    violations: list[Violation]


class SweepPoint(Output):
    bias: float
    value: float
    """OM's policy, per person, if the log has this much bias."""
    safe_threshold: float | None
    """The least estimated effect at which treating would still pay; null where none would."""


class Sweep(Output):
    points: list[SweepPoint]
    tipping_point: float | None
    """The bias at which the value reaches zero; null where it never does."""
    summary: str


class FeatureStrength(Output):
    feature: str
    odds_ratio: float
    """The Γ that this feature would have if it were hidden."""


class Sensitivity(Output):
    proportional: Sweep
    """Every estimate is too large by the share α (appendix C)."""
    constant: Sweep
    """Every estimate is too large by the same amount."""
    baseline: Sweep
    """Each estimate is too large by a multiple of the person's baseline outcome."""
    hidden_confounder: Sweep
    """The worst case when something unrecorded changes the odds of treatment by up to Γ."""
    feature_strengths: list[FeatureStrength]
