"""Finds the column that a user means, and lists names in a message."""

import difflib
from collections.abc import Collection, Iterable

from decision_audit.errors import InputError


def fold(text: str) -> str:
    return text.strip().casefold()


def in_a_row(parts: list[str], last: str = "and") -> str:
    """a, b and c"""
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def listing(values: Iterable[object], most: int = 8, last: str = "and") -> str:
    """`a`, `b` and 3 more."""
    shown = [f"`{str(value)[:60]}`" for value in values]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return in_a_row(shown, last)


def has_column(name: str, available: Collection[str]) -> bool:
    return name in available or fold(name) in map(fold, available)


def match_column(name: str, available: Collection[str], table: str = "the table") -> str:
    if name in available:
        return name
    matches = [column for column in available if fold(column) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError("ambiguous_column", f"`{name}` could be {listing(matches)} in {table}. Spell it exactly.")
    raise InputError("unknown_column", f"There is no column `{name}` in {table}. {_hint(name, available)}")


def _hint(name: str, available: Collection[str]) -> str:
    def likeness(column: str) -> tuple[bool, float]:
        """`spend` is nearer to `total_spend_last_year` than to `seen`."""
        wanted, other = fold(name), fold(column)
        within = min(len(wanted), len(other)) > 2 and (wanted in other or other in wanted)
        ratio = difflib.SequenceMatcher(None, other, wanted).ratio()
        return within or ratio >= 0.75, ratio

    return f"Its columns, from the nearest: {listing(sorted(available, key=likeness, reverse=True))}."
