"""A grid of shares, each tinted by how far it is from one half."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from decision_audit.schema.base import Interval

DEEPEST = 0.55  # dark text stays legible on it


@dataclass(frozen=True)
class HeatMap:
    macro: ClassVar[str] = "heat_map"
    measure: str
    head: Sequence[str]
    rows: dict[str, list[Interval]]

    @staticmethod
    def tint(share: Interval) -> tuple[str, int]:
        """The colour of the model that it favours, and its depth in percent."""
        return "om" if share.estimate > 0.5 else "em", round(100 * DEEPEST * abs(2 * share.estimate - 1))
