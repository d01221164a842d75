"""What a page is made of. Every text is plain, with users' names in backticks; the templates escape it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol


class Block(Protocol):
    macro: ClassVar[str]  # draws it, in templates/blocks.html


@dataclass(frozen=True)
class Note:
    tone: str  # a finding's severity or a test's outcome
    text: str
    title: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Notes:
    macro: ClassVar[str] = "notes"
    entries: Sequence[Note]


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading."""

    macro: ClassVar[str] = "table"
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Facts:
    macro: ClassVar[str] = "facts"
    entries: dict[str, str]


@dataclass(frozen=True)
class Text:
    macro: ClassVar[str] = "text"
    text: str


@dataclass(frozen=True)
class Figure:
    """Without blocks it does not apply, and `reading` says why."""

    title: str
    reading: str
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Chapter:
    name: str
    question: str
    figures: Sequence[Figure]
    warning: str = ""


@dataclass(frozen=True)
class Evidence:
    level: str
    bars: int  # of three
    label: str
    meaning: str


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    unit: str
    detail: str


@dataclass(frozen=True)
class Opening:
    kind: str
    subject: str
    headline: str
    stats: Sequence[Stat]
    paragraphs: dict[str, str]
    evidence: Evidence | None = None
