"""Reads one JSON value as a file's cell would be read. A ValueError's text completes "`age` in row 3 …"."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, datetime

import pyarrow as pa

from decision_audit.data.identifiers import as_text_keys
from decision_audit.data.values import as_numbers
from decision_audit.deployment.hashing import LONGEST_ID
from decision_audit.intake.cells import shapes_of, unguarded
from decision_audit.intake.date_spellings import ORDERS, are_dotted, date_conversion, is_date
from decision_audit.intake.number_spellings import number_conversion, possible_marks
from decision_audit.intake.words import FALSE_WORDS, MISSING_WORDS, ONE_WORDS, TRUE_WORDS, ZERO_WORDS
from decision_audit.intake.writer import Conversion

_PLAIN_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WORDS = dict.fromkeys(MISSING_WORDS, math.nan) | dict.fromkeys(ONE_WORDS, 1.0) | dict.fromkeys(ZERO_WORDS, 0.0)
LONGEST_NUMBER = 100
SECONDS_A_DAY = 86_400


def read_text(value: object) -> str | None:
    if isinstance(value, str):
        return unguarded(value) if value[:1] in "'=" else value
    if isinstance(value, list | dict):
        raise _wrong(value, "a single value")
    return None if value is None else json.dumps(value)


def read_number(value: object) -> float:
    """NaN if it is missing."""
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, int) and abs(value) < 1e300:
        return float(value)
    text = (read_text(value) or "").strip().lower()
    if text in _WORDS:
        return _WORDS[text]
    if len(text) > LONGEST_NUMBER:
        raise _wrong(value, "a number")
    if _PLAIN_NUMBER.fullmatch(text):
        return float(text) if math.isfinite(float(text)) else math.nan
    shapes = shapes_of(pa.array([text])).to_pylist()
    conversions = [number_conversion(shapes, mark) for mark in possible_marks(shapes)]
    return _only_reading(value, text, conversions, "a number", "1234.5")


def read_date(value: object) -> float:
    """In days, and NaN if it is missing."""
    text = (read_text(value) or "").strip()
    if text.lower() in MISSING_WORDS:
        return math.nan
    with suppress(ValueError, OverflowError):
        if _ISO_DATE.match(text):
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / SECONDS_A_DAY
    shapes = shapes_of(pa.array([text])).to_pylist()
    orders = [order for order in ORDERS if is_date(shapes[0]) and (order == "dmy" or not are_dotted(shapes))]
    return _only_reading(value, text, [date_conversion(shapes, order) for order in orders], "a date", "2026-03-31")


def read_decision(value: object, arms: list[str]) -> str | None:
    """True and false say whether to treat, also where an arm is called 1."""
    text = read_text(value)
    word = (text or "").strip().lower()
    if word in TRUE_WORDS and len(arms) > 2:
        raise _wrong(value, "an arm's label")
    return arms[1] if word in TRUE_WORDS else arms[0] if word in FALSE_WORDS else text


def read_id(value: object) -> str:
    text = as_text_keys(pa.array([value]))[0].as_py() if isinstance(value, float) else read_text(value)
    if text is None or text.strip().lower() in MISSING_WORDS:
        raise ValueError("is the id, and is missing")
    if len(text) > LONGEST_ID:
        raise ValueError(f"is the id, which may have {LONGEST_ID} characters")
    return text


def _only_reading(value: object, text: str, conversions: list[Conversion], kind: str, example: str) -> float:
    """A file's other cells may settle what 1,234 or 03/04/2026 means. Here nothing does."""
    readings = set()
    for conversion in conversions:
        with suppress(pa.ArrowInvalid):
            readings.add(float(as_numbers(conversion.apply(pa.array([text])))[0][0]))
    if len(readings) > 1:
        raise ValueError(f"has `{text}`, which can be read in two ways. Write it like {example}")
    if not readings:
        raise _wrong(value, kind)
    return readings.pop()


def _wrong(value: object, wanted: str) -> ValueError:
    return ValueError(
        f"should hold {wanted}, but has `{(value if isinstance(value, str) else json.dumps(value))[:60]}`"
    )
