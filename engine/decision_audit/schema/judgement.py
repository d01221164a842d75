"""The candidates, how they compare, and the verdict."""

from statistics import NormalDist
from typing import Literal, Self

from decision_audit.schema.base import Z_95, Interval, Output

BROKEN = 0.025  # a limit that is kept with less than this chance


class Verdict(Output):
    deploy: str | None
    """A candidate's name, or null where nothing can be recommended."""
    evidence: Literal["clear", "leaning", "untested"]
    headline: str
    summary: str
    goal: str
    """The goal that was assumed, in words."""
    value: Interval | None = None
    """What following the verdict earns per person, allowing for its having been chosen."""
    rival: str | None = None
    """Where the verdict is to target: the best rule that needs no model."""
    lead: Interval | None = None
    """`value` less that of `rival`."""
    covers: str | None = None
    """Whom the evidence covers, in words. A target list leaves everyone else untreated."""
    chance_best: float | None = None
    expected_loss: float | None = None
    """What following the verdict is expected to lose per person against the best candidate."""


class ArmEffect(Output):
    """One arm against the control."""

    arm: str
    rows: int
    effects: dict[str, Interval]
    """By outcome."""


class AverageEffect(Output):
    """Changes in the outcome as it was recorded, whatever the goal. All but `arms` describe the `main_arm`."""

    experimental: Interval | None = None
    difference_in_means: Interval | None = None
    observational_naive: Interval | None = None
    model_means: dict[str, float] = {}
    arms: list[ArmEffect] = []
    """From the experiment or, without one, from the log at face value."""


class PeriodEffect(Output):
    period: str
    """Small periods are merged with their neighbours, as in `3 to 5`."""
    rows: int
    effects: dict[str, Interval]
    """The change in the main outcome, by arm."""
    used: bool
    """False where the verdict goes by later periods."""


class LimitUse(Output):
    limit: str
    """`fraction`, `budget`, or the outcome of a guardrail."""
    most: float
    """Like `used`, per person in the population for a candidate, and in total for a target list."""
    used: Interval
    chance_kept: float
    """Near a half for an uncertain limit that is used up in expectation."""

    @classmethod
    def of(cls, limit: str, most: float, used: Interval, *, certain: bool = False) -> Self:
        room, error = most + 1e-9 * abs(most) - used.estimate, (used.high - used.low) / (2 * Z_95)
        chance = 1.0 if certain else NormalDist().cdf(room / error) if error else float(room >= 0)
        return cls(limit=limit, most=most, used=used, chance_kept=chance)


CandidateKind = Literal["model", "effect_score", "ranking", "decision", "plain"]


class Candidate(Output):
    name: str
    kind: CandidateKind | None = None
    value: Interval
    """Gain per person in the population over treating nobody, net of costs. More is always better."""
    treated_share: float
    basis: Literal["experiment", "model"]
    """`model` values come from the log alone and ignore hidden confounding."""
    chance_best: float | None = None
    arm_shares: dict[str, float] = {}
    """By label, the control's included."""
    spend: Interval | None = None
    """Costs and payouts per person in the population, under a profit policy."""
    outcomes: dict[str, Interval] = {}
    """The change in each outcome, as recorded, per person in the population."""
    limits: list[LimitUse] = []

    @property
    def broken_limits(self) -> list[str]:
        return [use.limit for use in self.limits if use.chance_kept <= BROKEN]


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
    """The gain over that of treating everyone; null unless that is clearly positive."""


class UpliftCurve(Output):
    candidate: str
    points: list[CurvePoint]
    excess_area: Interval
    """The area between the curve and that of a random ranking."""


class UpliftCurves(Output):
    basis: Literal["experiment", "model"]
    curves: list[UpliftCurve]
    area_comparisons: list[Comparison]


class BudgetPoint(Output):
    spend: float
    """Per person in the population."""
    value: Interval
    band_low: float
    """The band holds the whole curve at once, 95 times in 100."""
    band_high: float


class BudgetCurve(Output):
    """A candidate's value after costs as it is given more to spend."""

    candidate: str
    axis: Literal["spend", "treated_share"]
    """What `spend` counts: money, or people where treating is free."""
    points: list[BudgetPoint]
    peak_spend: float
    """Where treating more is expected to stop paying."""
    peak_value: Interval
    marginal_value: Interval
    """What one more unit of the limit on this axis would earn after its cost; zero where none binds."""
