"""A table whose rows each hold a bar or an interval on a shared axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from decision_audit.report.charts.axis import Axis, axis_from_zero, axis_over
from decision_audit.report.numbers import amount, middle, share_tick, span, tick
from decision_audit.schema.base import Interval
from decision_audit.wording import percent


@dataclass(frozen=True)
class Row:
    label: str
    value: Interval | float | None  # a plain number is drawn as a bar
    note: str = ""
    colour: str = "plain"
    tag: str = ""  # singles the row out
    diamond: float | None = None  # a second number to hold the first against

    @property
    def ends(self) -> list[float]:
        if isinstance(self.value, Interval):
            return [self.value.low, self.value.high]
        return [] if self.value is None else [min(0, self.value), max(0, self.value)]


@dataclass(frozen=True)
class RowChart:
    macro: ClassVar[str] = "row_chart"
    measure: str
    rows: Sequence[Row]
    shares: bool = False
    signed: bool = True
    log: bool = False

    @cached_property
    def axis(self) -> Axis:
        if self.log:
            return axis_over((end for row in self.rows for end in row.ends), log=True)
        values = [value for row in self.rows for value in (*row.ends, row.diamond or 0)]
        return axis_from_zero(values, share_tick if self.shares else tick)

    def in_words(self, row: Row) -> tuple[str, str]:
        """The number, and its interval if it has one."""
        if row.value is None:
            return (
                ("–", "not measured")
                if row.diamond is None
                else (amount(row.diamond, signed=True), "predicted")
            )
        if isinstance(row.value, Interval) and self.log:
            return amount(row.value.estimate), f"{amount(row.value.low)} to {amount(row.value.high)}"
        if isinstance(row.value, Interval):
            return middle(row.value), span(row.value) if row.value.low < row.value.high else ""
        return percent(row.value) if self.shares else amount(row.value, signed=self.signed), ""
