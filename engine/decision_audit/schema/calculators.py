"""The two calculators' questions and answers."""

from typing import Literal, Self

from pydantic import Field, model_validator

from decision_audit.schema.base import Amount, Headcount, Input, Output
from decision_audit.schema.investment import BreakEvenCase


class BreakEvenRequest(Input):
    """Values are per person and net of treatment costs."""

    om_value: Amount
    em_value: Amount
    average_effect: Amount
    treated_share: float = Field(ge=0, le=1)
    """In the new experiment."""
    experiment_size: Headcount
    population_size: Headcount
    """Everyone to be decided for, the experiment's people included."""

    @model_validator(mode="after")
    def _experiment_fits(self) -> Self:
        if self.experiment_size > self.population_size:
            raise ValueError("`experiment_size` cannot exceed `population_size`")
        return self


class BreakEvenAnswer(Output):
    case: BreakEvenCase
    ratio: float | None
    """The later decisions needed per subject; null unless the case is `depends_on_size`."""
    experiment_pays: bool
    net_gain: float


class BiasVarianceRequest(Input):
    """A bias is the mean estimate minus the effect."""

    effect: Amount
    threshold: Amount
    om_bias: Amount
    variance_ratio: float = Field(ge=1e-15, le=1e15)
    """OM's variance over EM's."""
    em_bias: Amount = 0
    em_standard_error: float | None = Field(default=None, ge=1e-15, le=1e15)


class BiasVarianceAnswer(Output):
    prefer: Literal["om", "em", "either"]
    least_variance_decrease: float | None
    """The share by which OM's variance must undercut EM's (Fig. 2); null where no decrease would help."""
    om_chance_wrong: float | None
    """Eq. 7; null without `em_standard_error`."""
    em_chance_wrong: float | None
