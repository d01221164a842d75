"""Reads a column's values as numbers or as labels, however they were typed."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.tables import TableReader
from decision_audit.errors import InputError
from decision_audit.intake.words import MISSING_WORDS, ONE_WORDS, ZERO_WORDS, is_among, without

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
LARGEST_NUMBER = 1e15
GLANCE_ROWS = 100
MICROSECONDS_A_DAY = 86_400_000_000


def is_text(values: pa.Array) -> bool:
    return pa.types.is_large_string(values.type)


def is_date(values: pa.Array) -> bool:
    return pa.types.is_date(values.type) or pa.types.is_timestamp(values.type)


def with_dates(values: pa.Array) -> pa.Array:
    """Text that is all ISO dates, as pandas leaves them, becomes dates."""
    with suppress(pa.ArrowInvalid):
        if is_text(values) and values.null_count < len(values):
            values[:GLANCE_ROWS].cast(pa.timestamp("us"))  # Arrow would go on to describe every failure
            return values.cast(pa.timestamp("us"))
    return values


def level_keys(values: pa.Array) -> pa.Array:
    """`Email ` is `email`, and `TRUE`, `yes`, `1.0` and `01` are `1`. Stored models depend on these keys."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(values.cast(pa.large_string()), "NFKC")))
    text = _with_truths(text, frozenset({"true", "yes"}), frozenset({"false", "no"}))
    text = pc.replace_substring_regex(text, r"^0*(\d+)(\.0*)?$", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text)


def label_keys(values: pa.Array) -> pa.Array:
    """One spelling for each label, with every word for true and false that a file may have."""
    return _with_truths(level_keys(values), ONE_WORDS, ZERO_WORDS)


def _with_truths(keys: pa.Array, true: frozenset[str], false: frozenset[str]) -> pa.Array:
    for digit, words in ("1", true), ("0", false):
        keys = pc.if_else(pc.is_in(keys, pa.array(words, keys.type)), digit, keys)
    return keys


def label_key(label: object) -> str:
    return _key_of_text(str(label))


@lru_cache(maxsize=1_024)  # a request's few labels are asked for again and again, and Arrow is slow for one value
def _key_of_text(text: str) -> str:
    return label_keys(pa.array([text]))[0].as_py()


@dataclass(frozen=True)
class Labels:
    codes: Integers  # per row, an index into `keys`; -1 where the label is missing
    keys: pa.Array
    shown: pa.Array  # each key as it was first typed


def as_labels(values: pa.Array, named: Iterable[object] = ()) -> Labels:
    """A word such as `NA` or `none` is missing, unless it is among the labels that the request has `named`."""
    typed = values.dictionary_encode()
    missing = MISSING_WORDS - {label_key(label) for label in named if label is not None}
    return _labels(typed, without(missing, label_keys(typed.dictionary)))


def as_levels(values: pa.Array) -> Labels:
    """For a text feature, in which `none` is a level like any other."""
    typed = values.dictionary_encode()
    return _labels(typed, level_keys(typed.dictionary))


def _labels(typed: pa.DictionaryArray, keys: pa.Array) -> Labels:
    keyed = keys.dictionary_encode()
    key_of_typed = np.append(keyed.indices.fill_null(-1).to_numpy(), np.int32(-1))
    codes, first_typed = np.unique(key_of_typed, return_index=True)
    shown = typed.dictionary.cast(pa.large_string()).take(first_typed[codes >= 0])
    return Labels(key_of_typed[typed.indices.fill_null(-1).to_numpy()], keyed.dictionary, shown)


def as_numbers(values: pa.Array) -> tuple[Floats, Mask]:
    """The numbers, NaN where there is none, and which rows held some other text. Dates count in days."""
    stray = np.zeros(len(values), bool)
    if is_text(values):
        typed = values.dictionary_encode()
        keys = label_keys(typed.dictionary)
        numeric = pc.match_substring_regex(keys, NUMBER)
        other = pc.and_not(pc.invert(numeric), is_among(keys, MISSING_WORDS))
        stray = other.take(typed.indices).fill_null(False).to_numpy(zero_copy_only=False)
        values = pc.if_else(numeric, keys, None).cast(pa.float64()).take(typed.indices)
    elif is_date(values):
        instants = values.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        values = pc.divide(instants.cast(pa.float64(), safe=False), MICROSECONDS_A_DAY)
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), stray


def name_rows(rows: Integers, most: int = 5) -> str:
    """Rows as a user counts them: from 1, under the header."""
    shown = ", ".join(str(row + 1) for row in rows[:most])
    more = f" and {len(rows) - most:,} more" if len(rows) > most else ""
    return f"row{'s' if len(rows) > 1 else ''} {shown}{more}"


def read_numbers(reader: TableReader, name: str, rows: Integers | None = None, *, gaps: bool = False) -> Floats:
    """A column that must hold numbers in the given rows. With `gaps`, missing ones are NaN."""
    return _checked_numbers(reader.column(name), name, reader.title, rows, gaps=gaps)


def read_outcome(reader: TableReader, name: str, rows: Integers) -> Floats:
    """NaN where it is missing."""
    if is_date(column := reader.column(name)):
        raise InputError("not_numeric", f"The outcome `{name}` holds dates in {reader.title}.")
    return _checked_numbers(column, name, reader.title, rows, gaps=True)


def _checked_numbers(column: pa.Array, name: str, title: str, rows: Integers | None, *, gaps: bool) -> Floats:
    values = column if rows is None else column.take(rows)
    numbers, stray = as_numbers(values)

    def refuse(code: str, wrong: Mask, problem: str) -> None:
        if wrong.any():
            found = np.flatnonzero(wrong)
            where = name_rows(found if rows is None else rows[found])
            example = str(values[found[0]].as_py())[:60]
            raise InputError(code, f"`{name}` {problem.format(example)} in {where} of {title}.")

    refuse("not_numeric", stray, "must hold numbers, but has text such as `{}`")
    refuse("out_of_range", np.abs(numbers) > LARGEST_NUMBER, "has a number too large to use, `{}`,")
    if not gaps:
        refuse("missing_values", np.isnan(numbers), "is missing")
    return numbers


def require(holds: Mask, rows: Integers, code: str, message: str) -> None:
    """Refuses, naming the offending rows at `{rows}` in the message."""
    if not holds.all():
        raise InputError(code, message.replace("{rows}", name_rows(rows[~holds])))
