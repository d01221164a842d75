"""What a single cell of text can mean, and the cheap views of a column of them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from decision_audit.exports import FORMULA_START
from decision_audit.intake.date_spellings import is_date
from decision_audit.intake.number_spellings import is_number
from decision_audit.intake.words import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS

# The two ways in which exports, ours among them, stop a spreadsheet from interpreting text.
_GUARDED = rf"""(?s)^(?:'({FORMULA_START}.*)|="([^"]*)")$"""


def is_value(cell: str) -> bool:
    """A number, a date or a truth value: something that a header or a note is not."""
    return is_number(cell) or is_date(cell) or cell.lower() in TRUE_WORDS or cell.lower() in FALSE_WORDS


def is_label(cell: str) -> bool:
    return cell.lower() not in MISSING_WORDS and not is_value(cell)


def unguarded(cell: str) -> str:
    return re.sub(_GUARDED, r"\1\2", cell)


def as_typed(cells: pa.Array) -> pa.Array:
    content = content_of(cells)
    if ((content == ord("'")) | (content == ord("="))).any():
        return pc.replace_substring_regex(cells, _GUARDED, r"\1\2")
    return cells


def trimmed(cells: pa.Array) -> pa.Array:
    # As signed bytes, everything outside ASCII is below the space too.
    if content_of(cells).view(np.int8).min(initial=ord("!")) > ord(" "):
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def shapes_of(cells: pa.Array) -> pa.Array:
    """The cells with their digits made 9. Zeros stay in the first two places and the last, to show 007 and 0.10."""
    content = content_of(cells)
    if not len(content):
        return cells
    starts = np.zeros(len(content) + 2, bool)
    starts[1:][_edges(cells).astype(np.intp)] = True
    hidden = content - np.uint8(ord("0")) < 10
    hidden &= (content != ord("0")) | ~(starts[:-2] | starts[1:-1] | starts[2:])
    masked = np.maximum(content, hidden.view(np.uint8) * np.uint8(ord("9")))
    buffers = [*cells.buffers()[:2], pa.py_buffer(masked)]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers, offset=cells.offset)


def content_of(cells: pa.Array) -> NDArray[np.uint8]:
    """The bytes of all the cells, end to end."""
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8, _edges(cells)[-1])


def _edges(cells: pa.Array) -> NDArray[np.int32]:
    """Where each cell starts in the content, and where the last one ends."""
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset)
