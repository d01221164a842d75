"""The careful, slower reading of a table that is not a plain rectangle of data."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from decision_audit.errors import InputError
from decision_audit.intake.cells import is_label, is_value
from decision_audit.intake.layout import Layout
from decision_audit.intake.text import Row

_MOST_FOOTER_ROWS = 20
_TOTAL = re.compile(
    r"(grand |sub)?(total[se]?|totaal|sum|summe|gesamt(summe|ergebnis)?|average|mean)( g.n.ral| ?\(.*\))?:?",
    re.IGNORECASE,
)
_PROSE = re.compile(r"\s|:$|^[#*(©\x1a]|^[-=_`]{3}")
_TWO_WORDS = re.compile(r"\w+ \w+")


def write_tidy(rows: Iterable[Row], layout: Layout, target: Path) -> None:
    """The rows of data alone, as CSV, each as wide as the header."""
    with target.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(_checked(row, layout) for row in _data_rows(rows, layout))


def is_footer(cells: list[str], layout: Layout, after_gap: bool) -> bool:
    """A total or a note. In doubt it is data: that is kept, or refused with its line."""
    width = len(layout.header.cells)
    filled = [cell for cell in cells if cell]
    at, first = cells.index(filled[0]), filled[0]
    data = (row.cells for row in layout.sample[:-1] if sum(map(bool, row.cells)) >= min(width, 2))
    above = [other[at] for other in data if len(other) > at and other != cells]
    if not is_label(first) or first in above:
        return False
    if _TOTAL.fullmatch(first):
        return width > 1 and not any(map(is_label, filled[1:]))
    if len(filled) >= width:
        return after_gap and ":" in first and not any(":" in cell for cell in above)
    below_values = sum(map(is_value, above)) > len(above) / 2
    if not _PROSE.search(first):
        return len(filled) == 1 and width > 2 and at == 0 and first.isalpha() and below_values
    if _TWO_WORDS.fullmatch(first) and len(cells) == width and not (after_gap or below_values):
        return False  # A name.
    alone = len(filled) == 1 or ":" in first
    unlike_the_column = sum(bool(_PROSE.search(cell)) for cell in above) <= len(above) // 10
    return (alone and after_gap) or (unlike_the_column and (alone or len(cells) != width))


def _data_rows(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    tail: deque[Row] = deque()
    for row in rows:
        # Files that were joined end to end repeat their header.
        if row.line >= layout.sample[0].line and any(row.cells) and row.cells != layout.header.cells:
            tail.append(row)
        if len(tail) > _MOST_FOOTER_ROWS:
            yield tail.popleft()
    held = list(tail)
    while len(held) > 1:
        gaps = [at for at in range(1, len(held)) if held[at].line > held[at - 1].line + 1]
        # A gap marks a footer only where the rows of data have none between them.
        if not is_footer(held[-1].cells, layout, after_gap=0 < len(gaps) < 4):
            break
        held.pop()
    yield from held


def _checked(row: Row, layout: Layout) -> list[str]:
    header, cells = layout.header.cells, row.cells
    if len(cells) == len(header):
        return cells
    # A delimiter at the end of every row, or of the header alone, shifts nothing.
    if len(cells) == len(layout.sample[0].cells) and not any(cells[len(header) :] + header[len(cells) :]):
        return (cells + [""] * len(header))[: len(header)]
    cause = "A cell that holds the delimiter needs quotes" if len(cells) > len(header) else "It may be cut off"
    raise InputError(
        "ragged_row",
        f"Line {row.line:,}, which starts with `{cells[0][:40]}`, has {len(cells):,} cells, but the header "
        f"on line {layout.header.line:,} has {len(header):,}. {cause}. If the header was misread, set "
        "`header_row` or `delimiter`.",
    )
