"""Every feature becomes one small code a row: a quantile bin of a number, or a level of a text."""

import datetime
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from decision_audit.arrays import Codes, Floats, Integers, run_starts, subsample
from decision_audit.data.binning import find_bins
from decision_audit.data.values import as_levels, as_numbers, is_date, is_text, with_dates
from decision_audit.errors import InputError

CODES, MISSING, RARE = 256, 255, 254  # levels past the first 254 take the codes from 256 up
MOST_BINS, MOST_LEVELS = 254, 5_000
# A value that fewer people share could name one of them, so it is never stored.
FEWEST_PEOPLE_A_LEVEL = 10
QUANTILE_ROWS = 50_000
# Text counts as numbers with a few stray words when this much of it is numeric, in many distinct values.
MOSTLY_NUMBERS, MANY_VALUES = 0.9, 32


class Feature(BaseModel):
    name: str
    kind: Literal["number", "date", "text"]
    cuts: list[float] = []  # bin i holds the numbers up to cuts[i]
    fill: int = MISSING  # the code of a missing number: the median's, if the audit met none
    levels: list[str] = []  # the most frequent first
    shown: list[str] = []  # each level as it was typed
    other: int = MISSING  # the code of any other text: RARE, if the audit met some

    @property
    def size(self) -> int:
        """How many codes there are."""
        return max(CODES, len(self.levels) + 2)

    @cached_property
    def level_codes(self) -> Integers:
        codes = np.arange(len(self.levels))
        return codes + 2 * (codes >= RARE)

    def encode(self, values: pa.Array) -> tuple[Codes, int]:
        """The codes, and how many rows held a value that this feature has no place for."""
        if self.kind == "text":
            labels = as_levels(values)
            level = pc.index_in(labels.keys, pa.array(self.levels, labels.keys.type)).fill_null(-1).to_numpy()
            code = np.append(np.append(self.level_codes, self.other)[level], MISSING)
            unseen = np.append(level < 0, False)[labels.codes].sum() if self.other == MISSING else 0
            return code.astype(np.min_scalar_type(self.size - 1))[labels.codes], int(unseen)
        numbers, strays = self.read_numbers(values)
        return self.bin(numbers), strays

    def read_numbers(self, values: pa.Array) -> tuple[Floats, int]:
        """NaN where there is none, and how many rows held other text."""
        values = with_dates(values)
        numbers, stray = as_numbers(values)
        missing = np.isnan(numbers)
        if stray.mean() > 1 - MOSTLY_NUMBERS or (is_date(values) != (self.kind == "date") and not missing.all()):
            example = values[stray.argmax() if stray.any() else missing.argmin()]
            raise InputError("feature_type", f"`{self.name}` should hold {self.kind}s, but has `{example}`.")
        return numbers, int(stray.sum())

    def bin(self, numbers: Floats) -> Codes:
        codes = find_bins(np.array(self.cuts), numbers)
        codes[np.isnan(numbers)] = self.fill
        return codes

    def show_level(self, code: int) -> str:
        return {MISSING: "missing", RARE: "a rare value"}.get(code) or self.shown[code - 2 * (code > RARE)]

    def show_number(self, number: float) -> str:
        if self.kind == "date":
            return str(datetime.date(1970, 1, 1) + datetime.timedelta(days=number))
        return f"{number:,.0f}" if abs(number) >= 10_000 else f"{number:.4g}"  # a year takes no comma


def learn_feature(name: str, parts: list[pa.Array], people: Sequence[Integers | None] = ()) -> Feature:
    """From the feature's values in each source. Outcomes play no part, so judging rows may be among them.

    `people` numbers each source's rows by person, where some have several.
    """
    sources = [(with_dates(part), person) for part, person in zip(parts, people or [None] * len(parts), strict=True)]
    sources = [source for source in sources if source[0].null_count < len(source[0])] or sources
    parts = [part for part, _ in sources]
    samples = [part if len(part) <= QUANTILE_ROWS else part.take(subsample(len(part), QUANTILE_ROWS)) for part in parts]
    numbers, stray = (np.concatenate(side) for side in zip(*map(as_numbers, samples), strict=True))
    known = np.sort(numbers[np.isfinite(numbers)])
    distinct = known[run_starts(known)]
    if any(map(is_text, parts)) and (stray.mean() > (1 - MOSTLY_NUMBERS) / 2 or len(distinct) <= MANY_VALUES):
        return learn_levels(name, sources)

    cuts = distinct[:-1] / 2 + distinct[1:] / 2  # between values, so that rounding moves nobody across
    if len(distinct) > MOST_BINS:
        tops = np.searchsorted(distinct, known[np.arange(1, MOST_BINS) * (len(known) - 1) // MOST_BINS])
        cuts = cuts[np.unique(tops.clip(max=len(cuts) - 1))]
    complete = len(known) == len(numbers) and not any(part.null_count for part in parts)
    return Feature(
        name=name,
        kind="date" if any(map(is_date, parts)) else "number",
        cuts=cuts.tolist(),
        fill=int(np.searchsorted(cuts, known[len(known) // 2])) if complete else MISSING,
    )


def learn_levels(
    name: str, sources: list[tuple[pa.Array, Integers | None]], fewest: int = FEWEST_PEOPLE_A_LEVEL
) -> Feature:
    """Equally frequent levels keep the order in which they came, so that their spelling changes nothing."""
    labels = as_levels(pa.concat_arrays([part.cast(pa.large_string()) for part, _ in sources]))
    by_source = np.split(labels.codes.astype(np.int64) + 1, np.cumsum([len(part) for part, _ in sources])[:-1])
    count = len(labels.keys) + 1
    people = np.max(  # not the sum, since the sources may hold the same people
        [
            np.bincount(codes if person is None else np.unique(person * np.int64(count) + codes) % count, None, count)
            for codes, (_, person) in zip(by_source, sources, strict=True)
        ],
        axis=0,
    )[1:]
    kept = np.argsort(-people, kind="stable")[: min(MOST_LEVELS, int((people >= fewest).sum()))]
    return Feature(
        name=name,
        kind="text",
        levels=labels.keys.take(kept).to_pylist(),
        shown=labels.shown.take(kept).to_pylist(),
        other=RARE if len(kept) < len(people) else MISSING,
    )


def side_by_side(columns: Iterable[Codes], rows: int) -> Codes:
    return np.column_stack([np.empty((rows, 0), np.uint8), *columns])


def code_shares(x: Codes, weight: Floats | None = None) -> Floats:
    """(features, CODES): how each feature is distributed. Levels past the first 254 count as rare."""
    counts = np.zeros((x.shape[1], CODES))
    for index, column in enumerate(x.T):
        by_code = np.bincount(column, weight, CODES)
        counts[index] = by_code[:CODES]
        counts[index, RARE] += by_code[CODES:].sum()
    return counts / counts.sum(axis=1, keepdims=True)
