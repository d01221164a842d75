"""What is known of a table without reading its rows."""

from typing import Literal

from decision_audit.schema.base import Output

ColumnType = Literal["integer", "number", "boolean", "date", "text"]


class ColumnProfile(Output):
    name: str
    type: ColumnType
    missing: int
    note: str | None = None
    """Why a column that looks like numbers or dates stayed text."""


class TableProfile(Output):
    rows: int
    columns: list[ColumnProfile]
