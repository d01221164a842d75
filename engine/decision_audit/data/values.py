"""Reads a column's values as numbers or as labels, however they were typed."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.data.tables import TableReader
from decision_audit.errors import InputError

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
TRUTH_WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
MISSING_WORDS = pa.array(["", "na", "n/a", "nan", "null"], pa.large_string())
LARGEST_NUMBER = 1e15
MICROSECONDS_A_DAY = 86_400_000_000


def is_text(values: pa.Array) -> bool:
    return pa.types.is_large_string(values.type)


def is_date(values: pa.Array) -> bool:
    return pa.types.is_date(values.type) or pa.types.is_timestamp(values.type)


def with_dates(values: pa.Array) -> pa.Array:
    """Text that is all ISO dates, as pandas leaves them, becomes dates."""
    with suppress(pa.ArrowInvalid):
        if is_text(values) and values.null_count < len(values):
            return values.cast(pa.timestamp("us"))
    return values


def label_keys(values: pa.Array) -> pa.Array:
    """One spelling for each label: `Email ` is `email`, and `TRUE`, `1.0` and `01` are `1`."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(values.cast(pa.large_string()), "NFKC")))
    for word, digit in TRUTH_WORDS.items():
        text = pc.if_else(pc.equal(text, word), digit, text)
    text = pc.replace_substring_regex(text, r"^0*(\d+)(\.0*)?$", r"\1")
    return pc.if_else(pc.equal(text, ""), None, text)


def label_key(label: object) -> str:
    return label_keys(pa.array([str(label)]))[0].as_py()


@dataclass(frozen=True)
class Labels:
    codes: Integers  # per row, an index into `keys`; -1 where the label is missing
    keys: pa.Array
    shown: pa.Array  # each key as it was first typed


def as_labels(values: pa.Array) -> Labels:
    typed = values.dictionary_encode()
    keyed = label_keys(typed.dictionary).dictionary_encode()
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
        other = pc.and_not(pc.invert(numeric), pc.is_in(keys, MISSING_WORDS))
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
    return checked_numbers(reader.column(name), name, reader.title, rows, gaps=gaps)


def checked_numbers(column: pa.Array, name: str, title: str, rows: Integers | None, *, gaps: bool) -> Floats:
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
