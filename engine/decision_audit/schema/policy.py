"""The rules that turn a score into a decision."""

from typing import Annotated, Literal

from pydantic import Field

from decision_audit.schema.base import Amount, ColumnName, Input

Fraction = Annotated[float, Field(gt=0, le=1)]


class TopFraction(Input):
    """Treat the people with the largest scores."""

    kind: Literal["top_fraction"]
    fraction: Fraction


class Threshold(Input):
    """Treat everyone whose effect is worth more than the threshold."""

    kind: Literal["threshold"]
    threshold: Amount
    """The cost of treating, in the outcome's units."""


class Profit(Input):
    """Treat everyone for whom value × effect exceeds the cost, as far as the limits allow."""

    kind: Literal["profit"]
    value: Annotated[float, Field(gt=0, le=1e15)] | ColumnName
    """What one unit of improvement in the outcome is worth: a number, or a column."""
    cost: Annotated[float, Field(ge=0, le=1e15)] | ColumnName
    """What treating one person costs: a number, or a column."""
    max_fraction: Fraction | None = None
    budget: Annotated[float, Field(gt=0, le=1e15)] | None = None
    """The most to spend on the whole population. People are then ranked by gain per cost."""


Policy = Annotated[TopFraction | Threshold | Profit, Field(discriminator="kind")]
