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
    level: str | None = None
    """Of a text feature, the value whose correlations these are."""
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
    """The least estimated improvement at which treating would still pay; null where none would."""
    lead_over_random: float
    """`value` less that of treating as many people at random."""
    best_case: float | None = None
    """Under a hidden confounder `value` is the lower bound, and this the upper."""


class Sweep(Output):
    points: list[SweepPoint]
    tipping_point: float | None
    """The bias at which the value reaches zero; null where it never does."""
    ranking_tipping_point: float | None
    """The bias at which the lead over random reaches zero. For `baseline` it can be negative."""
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
    """Each estimate is off by a multiple of the person's baseline outcome, in the direction that flatters."""
    hidden_confounder: Sweep
    """The worst case when something unrecorded changes the odds of treatment by up to Γ."""
    feature_strengths: list[FeatureStrength]
