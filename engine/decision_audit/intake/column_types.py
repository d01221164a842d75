"""Decides each column's type from the surveys of a whole file."""

from collections.abc import Callable, Collection
from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.intake.cells import FALSE_WORDS, TRUE_WORDS, as_typed
from decision_audit.intake.date_spellings import Order, date_conversion, is_date, needs_order
from decision_audit.intake.number_spellings import MARKS, Mark, number_conversion, possible_marks
from decision_audit.intake.survey import ORDERS, Survey
from decision_audit.intake.writer import Conversion
from decision_audit.schema.intake import ReadOptions

AS_TYPED = Conversion(pa.string(), as_typed)
_AS_EMPTY = Conversion(pa.float64(), lambda cells: pa.nulls(len(cells), pa.float64()))


def choose_conversions(
    surveys: list[Survey], delimiter: str, options: ReadOptions, refuse_ambiguous: Callable[[int], NoReturn]
) -> list[Conversion]:
    """What a column leaves open, the other columns settle if they agree."""
    marks = [set() if survey.is_text else possible_marks(survey.shapes) for survey in surveys]
    orders = [_possible_orders(survey) for survey in surveys]
    file_marks = {mark for possible in marks if len(possible) == 1 for mark in possible}
    file_orders = {order for possible in orders if len(possible) == 1 for order in possible}

    def choose(position: int, survey: Survey) -> Conversion | None:
        shapes = survey.shapes
        if survey.is_text or not shapes:
            return _AS_EMPTY if survey.is_empty else None
        if {shape.lower() for shape in shapes} <= TRUE_WORDS | FALSE_WORDS:
            return Conversion(pa.bool_(), _as_boolean)
        if possible := {options.decimal} & marks[position] if options.decimal else marks[position]:
            if len(possible) > 1:
                possible = _likely_marks(shapes, file_marks, delimiter)
            return number_conversion(shapes, *possible) if len(possible) == 1 else refuse_ambiguous(position)
        if not all(map(is_date, shapes)):
            return None
        if not needs_order(shapes):
            return date_conversion(shapes, "dmy")
        fitting = orders[position] & {options.date_order} if options.date_order else orders[position]
        if len(fitting) > 1:
            fitting = file_orders
        # As text, an ambiguous date is neither misread nor in the way of the other columns.
        return date_conversion(shapes, *fitting) if len(fitting) == 1 else None

    chosen = [choose(position, survey) for position, survey in enumerate(surveys)]
    return [
        survey.skipping_missing(conversion) if conversion else AS_TYPED
        for survey, conversion in zip(surveys, chosen, strict=True)
    ]


def _likely_marks(shapes: Collection[str], file_marks: set[Mark], delimiter: str) -> set[Mark]:
    """For a column that reads under both marks: integers, or only the likes of 1.234."""
    written = {mark for mark, character in MARKS.items() if any(character in shape for shape in shapes)}
    if not written:
        return {"point"}
    # A mark that is usual with the delimiter is not overruled by another column, which may hold lists or versions.
    if delimiter == "," and "point" in written:
        return {"point"} if "point" in file_marks else file_marks | {"point"}
    if delimiter == ";" and "comma" in written and file_marks:
        return {"comma"} if "comma" in file_marks else file_marks | {"comma"}
    return file_marks


def _possible_orders(survey: Survey) -> set[Order]:
    if survey.is_text or not all(map(is_date, survey.shapes)) or not needs_order(survey.shapes):
        return set()
    return set(ORDERS - survey.failed_orders)


def _as_boolean(cells: pa.Array) -> pa.Array:
    return pc.if_else(cells.is_null(), None, pc.is_in(pc.ascii_lower(cells), pa.array(TRUE_WORDS)))
