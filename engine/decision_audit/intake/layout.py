"""Finds the table in a file: its delimiter, and its header below any title."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

from decision_audit.errors import InputError
from decision_audit.intake.cells import is_label, is_value
from decision_audit.intake.limits import check_width
from decision_audit.intake.text import Row, TextFile
from decision_audit.intake.unpacking import unsupported
from decision_audit.names import listing
from decision_audit.schema.intake import IntakeLimits, ReadOptions

# On a tie the first wins: commas are the likeliest to be part of the cells.
_DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ","}
_SAMPLE_ROWS = 60
_SEPARATOR_LINE = re.compile(r'"?sep=([,;|\t])"?[,;|\t]*\s*', re.IGNORECASE)
_MARKUP = re.compile(r'\s*(<(!doctype|\?xml|html|table)|\[\s*\{|\{\s*"[^"]*"\s*:|[\[{]\s*$)', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: Row
    sample: list[Row]
    """The first rows below the header."""


def find_delimiter(file: TextFile, options: ReadOptions) -> tuple[str, int]:
    """The delimiter, and the line from which to look for the header."""
    first_line = options.header_row or 1
    lines = list(islice(filter(str.strip, islice(file.lines(), first_line - 1, None)), _SAMPLE_ROWS))
    if lines and _MARKUP.match(lines[0]):
        raise unsupported("JSON, XML or a web page")
    if options.delimiter:
        return _DELIMITERS[options.delimiter], first_line
    if lines and (declared := _SEPARATOR_LINE.fullmatch(lines[0])):
        return declared[1], first_line
    fits = {delimiter: _fit(lines, delimiter) for delimiter in _DELIMITERS.values()}
    return max(fits, key=fits.__getitem__), first_line


def _fit(lines: list[str], delimiter: str) -> float:
    """How many rows it cuts into the same number of cells. Half a row, for a file of one column."""
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return 0
    split = [row for row in rows if len(row) > 1]
    if not split:
        return 0.5
    if len(rows[0]) == 1 and (len(split) < len(rows) / 5 or not any(map(is_label, map(str.strip, split[0])))):
        return 0.25  # Punctuation in a single column, or decimal commas.
    width, count = Counter(map(len, split)).most_common(1)[0]
    # A header that is off by a trailing delimiter still counts.
    return count + (0 < abs(len(split[0]) - width) < 2 and not (split[0][-1] and split[-1][-1]))


def find_layout(rows: Iterable[Row], options: ReadOptions, limits: IntakeLimits) -> Layout:
    start = options.header_row or 1
    used = (row for row in rows if row.line >= start and any(row.cells) and not _declares_separator(row))
    sample = list(islice(used, _SAMPLE_ROWS))
    if len(sample) < 2:
        raise InputError("empty_file", "The file has no rows below a header.")
    check_width(max(len(row.cells) for row in sample), limits)
    index = 0 if options.header_row else _header_index(sample)
    return Layout(sample[index], sample[index + 1 :])


def _declares_separator(row: Row) -> bool:
    return row.line == 1 and row.cells[0].lower().startswith("sep=")


def _header_index(rows: list[Row]) -> int:
    lower = rows[len(rows) // 2 :]
    width = Counter(len(row.cells) for row in lower).most_common(1)[0][0]
    columns = list(zip(*(row.cells for row in lower[:12] if len(row.cells) == width), strict=True))
    used = sum(map(any, columns))
    valued = [at for at, cells in enumerate(columns) if sum(map(is_value, cells)) > sum(map(is_label, cells))]

    def names_the_values(row: Row) -> bool:
        """True of a header, and of no row of data."""
        return bool(valued) and all(
            at < len(row.cells) and is_label(row.cells[at]) for at in valued if at or used < 2
        )

    wide = [
        at
        for at, row in enumerate(rows[:-1])
        if _filled(row) > used / 2 or _filled(row) == used - 1 > 0 == len(row.cells[0])
    ]
    index = wide[0] if wide else 0
    for above, below in pairwise(wide):
        upper, row = rows[above], rows[below]
        outranks = (
            _filled(row) > _filled(upper)
            or len(upper.cells) != width == len(row.cells)
            or row.line > upper.line + 1
            or not names_the_values(upper)
        )
        if row.cells == upper.cells or any(map(is_value, row.cells)):
            break
        if names_the_values(row) and outranks:
            index = below
        elif not names_the_values(row) and valued:
            break
    _check_is_header(rows[index], valued)
    return index


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _check_is_header(row: Row, valued: list[int]) -> None:
    names = [row.cells[at] for at in valued if at < len(row.cells) and row.cells[at]]
    years = len(names) > 1 and all(re.fullmatch(r"(19|20)\d\d", name) for name in names)
    if names and all(map(is_value, names)) and not years:
        raise InputError(
            "no_header",
            f"Line {row.line:,} holds values ({listing(names, 3)}) where the columns' names should be. Add a "
            "header, or set `header_row` to the line that is one.",
        )
