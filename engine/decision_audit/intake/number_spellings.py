"""Numbers as people spell them.

A column is judged by its cells' shapes, in which digits are 9: a million prices have a dozen shapes.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.intake.writer import Conversion, keep

Mark = Literal["point", "comma"]
MARKS: dict[Mark, str] = {"point": ".", "comma": ","}

_CURRENCY = "[$€£¥₹]"
_INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_EXACT_DIGITS = 15
_SHORT_FLOAT = re.compile(r"0|-?(9\d{0,14}|(?=.{,16}$)\d{1,9}\.\d*9|9(\.\d+)?e[-+]\d\d)")
# What programs write for measurements. A copy of these would triple a snapshot.
_COMPUTED = re.compile(r"-?(?=.{16,18}$)\d{1,4}\.\d+9")
_ANY_FLOAT = re.compile(r"-?(\d{1,15}(\.0|\.\d{0,19}9)?(e[-+]\d+)?|[Ii]nf)")


def _grammar(mark: str, separator: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?:[{separator}'’ \xa0\u202f]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if separator == "," else ""
    return re.compile(
        rf"(?P<sign>[-+−(])?(?:(?P<before>{_CURRENCY})\s*(?(sign)|[-−(]?))?(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|{thousands}{lakhs})(?P<fraction>[{mark}]\d+)?(?P<exponent>[eE][-+]?\d{{1,3}})?"
        rf"(?:\s?(?P<after>{_CURRENCY}|%))?(?(sign)|-?)\)?"
    )


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


@lru_cache(maxsize=20_000)
def _parse(shape: str, mark: Mark) -> re.Match[str] | None:
    if len(shape) > 100 or ("(" in shape) != (")" in shape):
        return None
    return _GRAMMARS[mark].fullmatch(shape)


def is_number(shape: str) -> bool:
    return any(_parse(shape, mark) for mark in MARKS) or bool(_INFINITY.fullmatch(shape))


def possible_marks(shapes: Collection[str]) -> set[Mark]:
    """The decimal marks under which the column holds quantities."""
    return {mark for mark in MARKS if _are_quantities(shapes, mark)}


def _are_quantities(shapes: Collection[str], mark: Mark) -> bool:
    """False for codes that only look like numbers, and would be merged or altered if read as such."""
    parsed = [_parse(shape, mark) for shape in shapes if not _INFINITY.fullmatch(shape)]
    numbers = [number for number in parsed if number]
    if not numbers or len(numbers) < len(parsed):
        return False
    if any(re.match(r"0\d", number["whole"]) for number in numbers):
        return False  # 007
    if not _are_integers(shapes, mark) and any(map(_is_long_whole, numbers)):
        return False  # A float would round it. Integers past 64 bits become text when they fail to fit.
    units = {number["before"] or number["after"] for number in numbers if number[0] != "0"}
    if len(units if "%" in units else units - {None}) > 1:
        return False
    if any(number["fraction"] for number in numbers):
        return True
    if any(re.fullmatch(r"[eE]\d+", number["exponent"] or "") for number in numbers):
        return False  # 12E3
    signs = {number["sign"] for number in numbers}
    return "+" not in signs or bool(signs & {"-", "−"} or units - {None})  # +4917012345


def _is_long_whole(number: re.Match[str]) -> bool:
    return not number["fraction"] and sum(map(str.isdigit, number["whole"])) > _EXACT_DIGITS


def _are_integers(shapes: Collection[str], mark: Mark) -> bool:
    return not set("".join(shapes)) & {MARKS[mark], *"eE%fF"}


def number_conversion(shapes: Collection[str], mark: Mark) -> Conversion:
    kind = pa.int64() if _are_integers(shapes, mark) else pa.float64()
    seen = set("".join(shape for shape in shapes if not _INFINITY.fullmatch(shape)))
    rewrites = dict.fromkeys(sorted(seen - {MARKS[mark], *"09eE-−(%"}), "")
    rewrites |= {old: new for old, new in {"−": "-", "(": "-", "%": "e-2"}.items() if old in seen}
    if mark == "comma" and "," in seen:
        rewrites[","] = "."
    if not any("+" in shape[:1] for shape in shapes):
        rewrites.pop("+", None)  # Only in exponents, where it does no harm.
    minus_last = any(shape.endswith("-") for shape in shapes)
    convert = partial(_convert, rewrites=rewrites, minus_last=minus_last, kind=kind)
    return Conversion(kind, convert, spelling=_lost_spelling(shapes, mark))


def _lost_spelling(shapes: Collection[str], mark: Mark) -> Callable[[pa.Array], pa.Array] | None:
    """Picks the cells that their numbers would not give back."""
    if _are_integers(shapes, mark):
        return None if all(re.fullmatch(r"0|-?9\d*", shape) for shape in shapes) else keep
    if all(re.fullmatch(rf"-?\d{{1,15}}[{MARKS[mark]}]0", shape) for shape in shapes):
        return None  # One gap makes pandas write integers so.
    if mark == "comma":
        return keep
    plain = _ANY_FLOAT if any(map(_COMPUTED.fullmatch, shapes)) else _SHORT_FLOAT
    if not (odd := [shape for shape in shapes if not plain.fullmatch(shape)]):
        return None
    if plain is _SHORT_FLOAT and all(shape.endswith("0") for shape in odd):
        return _ending_in_zero
    return keep


def _ending_in_zero(cells: pa.Array) -> pa.Array:
    ends = pc.ends_with(cells, "0")
    return pc.if_else(ends, cells, None) if ends.true_count else pa.nulls(len(cells), cells.type)


def _convert(cells: pa.Array, rewrites: dict[str, str], minus_last: bool, kind: pa.DataType) -> pa.Array:
    for old, new in rewrites.items():
        cells = pc.replace_substring(cells, old, new)
    if minus_last:
        cells = pc.replace_substring_regex(cells, r"^(.*)-$", r"-\1")
    return cells.cast(kind)
