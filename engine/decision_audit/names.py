"""Finds the column that a user means."""

import difflib
from collections.abc import Collection, Iterable

from decision_audit.errors import InputError


def fold(text: str) -> str:
    return text.strip().casefold()


def listing(values: Iterable[object], most: int = 8) -> str:
    """`a`, `b` and 3 more."""
    shown = [f"`{str(value)[:60]}`" for value in values]
    if len(shown) > most:
        return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def has_column(name: str, available: Iterable[str]) -> bool:
    return fold(name) in map(fold, available)


def match_column(name: str, available: Collection[str], table: str = "the table") -> str:
    if name in available:
        return name
    matches = [column for column in available if fold(column) == fold(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError("ambiguous_column", f"`{name}` could be {listing(matches)} in {table}. Spell it exactly.")
    by_fold = {fold(column): column for column in available}
    nearest = [by_fold[near] for near in difflib.get_close_matches(fold(name), by_fold, cutoff=0.5)]
    hint = f"The nearest: {listing(nearest)}." if nearest else f"Its columns: {listing(available)}."
    raise InputError("unknown_column", f"There is no column `{name}` in {table}. {hint}")
