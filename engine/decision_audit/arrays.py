"""Names for the engine's arrays, and the ways in which it renumbers, samples and picks their rows."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# NumPy's own annotations lose the element type in `bincount`, `@` and `max`, so these leave it open.
Floats = NDArray[Any]
Integers = NDArray[Any]
Mask = NDArray[np.bool_]
Codes = NDArray[Any]  # (rows, features): each value's bin or level, in one byte or two; see `data.features`


def dense_ranks(unit: Integers) -> Integers:
    """Renumbers units from 0 without gaps, keeping their order."""
    present = np.zeros(unit.max() + 1, bool)
    present[unit] = True
    return (np.cumsum(present) - 1)[unit]


@lru_cache(maxsize=16)  # every column of a table asks for the same rows
def subsample(rows: int, most: int) -> Integers | slice:
    """At most so many rows, in order. A fixed random draw, since every k-th row would follow a table's rhythm."""
    if rows <= most:
        return slice(None)
    drawn = np.sort(np.random.default_rng(rows).choice(rows, most, replace=False, shuffle=False))
    drawn.flags.writeable = False
    return drawn


def run_starts(ordered: NDArray[Any]) -> Integers:
    """Where each distinct value of a sorted array first stands. `np.unique` would sort it again."""
    return np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(ordered)])


def take_rows(array: NDArray[Any], rows: Mask | Integers | slice) -> NDArray[Any]:
    """`array[rows]`, several times faster where a row holds a few values."""
    if isinstance(rows, slice) or not array.flags.c_contiguous:
        return array[rows]
    return array.take(np.flatnonzero(rows) if rows.dtype == bool else rows, axis=0)
