"""What every request and result type shares."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_COLUMNS = 2_000
MOST_ARMS, MOST_OUTCOMES = 20, 10  # beside the control, and beside the main outcome
Z_95 = 1.959964  # a normal 95% interval reaches this many standard errors to each side

ColumnName = Annotated[str, Field(min_length=1, max_length=300, pattern=r"^[^\x00]*$")]
ArmLabel = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Share = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[int, Field(ge=0, le=2**31 - 1)]
# Bounded so that products of amounts cannot overflow.
Amount = Annotated[float, Field(ge=-1e15, le=1e15)]
Headcount = Annotated[int, Field(ge=1, le=10**12)]


class Input(BaseModel):
    """A misspelt field is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Output(BaseModel):
    """No result holds NaN or infinity: what cannot be computed is null."""

    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


class Interval(Output):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float
