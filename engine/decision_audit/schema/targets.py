"""What a user asks of a target list, and what is reported with it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from decision_audit.schema.base import ColumnName, Input, Output, Seed
from decision_audit.schema.findings import Finding


class ScoreRequest(Input):
    candidate: ColumnName | None = None
    """By default the verdict's."""
    exploration: float = Field(default=0, ge=0, le=0.5)
    """The share of decisions to flip at random, either way, so that the campaign is also an experiment."""
    design: Literal["uniform", "targeted"] = "uniform"
    """`targeted` flips most where the decision could change, as the audit's `experiment_plan` advises."""
    seed: Seed | None = None
    """For ties and flips. By default it follows from the audit's seed and the table."""

    @model_validator(mode="after")
    def _design_needs_exploration(self) -> Self:
        if self.design == "targeted" and not self.exploration:
            raise ValueError("a `targeted` design needs an `exploration` share: see `experiment_plan.targeted`")
        return self


class ScoreSummary(Output):
    candidate: str
    rows: int
    treated: int
    spent: float | None
    """The cost of treating them, under a profit policy."""
    unseen: dict[str, int]
    """Per text feature, the rows whose value the audit never met. They are scored as if it were missing."""
    checks: list[Finding]
