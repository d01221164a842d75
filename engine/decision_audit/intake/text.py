"""A text file's rows, each with the number of its line."""

import codecs
import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from decision_audit.errors import InputError
from decision_audit.intake.limits import check_line
from decision_audit.intake.unpacking import unsupported
from decision_audit.schema.intake import IntakeLimits

_UNDECODED = re.compile("[\udc80-\udcff]")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Without outer spaces."""


class TextFile(NamedTuple):
    path: Path
    encoding: str
    limits: IntakeLimits

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, errors="surrogateescape", newline="") as file:
            number = 0
            try:
                while line := file.readline(self.limits.max_line_bytes + 1):
                    number += 1
                    check_line(len(line), number, self.limits)
                    if not line.isascii():
                        line = line.removeprefix("\ufeff")
                        if _UNDECODED.search(line):
                            raise self._undecodable(f"Line {number:,}")
                    if "\0" in line:
                        raise unsupported(f"not text, or is damaged: line {number:,} holds a zero byte")
                    yield line
            except UnicodeError:
                raise self._undecodable("The file") from None

    def rows(self, delimiter: str, first_line: int = 1) -> Iterator[Row]:
        csv.field_size_limit(max(csv.field_size_limit(), int(self.limits.max_line_bytes)))
        held: list[str] = []  # The lines of the row being read.
        start = first_line

        def feed() -> Iterator[str]:
            size = 0
            for number, line in enumerate(self.lines(), 1):
                if number >= first_line:
                    size = size + len(line) if held else len(line)
                    check_line(size, start, self.limits)
                    held.append(line)
                    yield line

        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if len(held) > 1:
                _check_quotes(held, delimiter, start)
            yield Row(start, [cell.strip() for cell in cells])
            start += len(held)
            held.clear()

    def _undecodable(self, subject: str) -> InputError:
        return InputError(
            "unknown_encoding",
            f"{subject} is not valid {self.encoding} text. Set `encoding`, or save the whole file as UTF-8.",
        )


def open_text(path: Path, encoding: str | None, limits: IntakeLimits) -> TextFile:
    return TextFile(path, encoding or _encoding(path), limits)


def _encoding(path: Path) -> str:
    sample = _telling_sample(path)
    if not sample:
        return "utf_8"
    known = ["utf_16", "utf_16_le"] if len(sample) == 2 else ["utf_8", "cp1252"]
    matches = charset_normalizer.from_bytes(sample, cp_isolation=known, threshold=1e9, preemptive_behaviour=False)
    # By our order: the library's own ranking reads some valid UTF-8 as Windows-1252.
    return min((match.encoding for match in matches), key=known.index, default="utf_8")


def _telling_sample(path: Path) -> bytes:
    """The first stretch that is not plain ASCII, however late it comes."""
    with path.open("rb") as file:
        # UTF-16 shows by its mark or by a zero in its first letter.
        if (start := file.read(2)) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or start[1:] == b"\0":
            return start
        file.seek(0)
        while block := file.read(2**16):
            if not block.isascii():
                # To the end of the line, so that no character is cut in two.
                return block + file.readline(2**20)
    return b""


def _check_quotes(lines: list[str], delimiter: str, start: int) -> None:
    """A cell may span lines, but a stray quote must not swallow the rows after it."""
    try:
        list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            "unclosed_quote",
            f'Line {start:,} opens a quote that does not close. Inside a quoted cell, write a quote as "".',
        ) from None
