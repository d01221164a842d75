"""Everything that is printed. Names and values from users' data are shown, never obeyed."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

ShowProgress = Callable[[str, float], None]

# Control characters, those that reorder or break a line, and bytes of a file name that are not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
WIDEST_PARAGRAPH = 100


def plain(text: str, style: str = "") -> Text:
    return Text(UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text), style)


def say(text: str = "", style: str = "") -> None:
    """Wrapped for a reader; a log or a pipe gets one line."""
    console = Console()
    console.print(plain(text, style), width=min(console.width, WIDEST_PARAGRAPH), soft_wrap=not console.is_terminal)


def say_line(text: str, stderr: bool = False) -> None:
    """Never wrapped, so that a path or a command in it can be copied."""
    Console(stderr=stderr).print(plain(text), soft_wrap=True)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()) -> None:
    """No cell is wrapped or cut, so that an id or a name can be copied."""
    lines = [[plain(cell) for cell in row] for row in (headings, *rows)]
    for position, column in enumerate(zip(*lines, strict=True)):
        width = max(cell.cell_len for cell in column)
        for cell in column:
            cell.align("right" if position in numeric else "left", width)
    console = Console(soft_wrap=True)
    for cells in lines:
        line = Text("  ", style="bold" if cells is lines[0] else "").join(cells)
        line.rstrip()
        console.print(line)


def say_json(document: object) -> None:
    print(json.dumps(document, indent=2), flush=True)


@contextmanager
def progress_bar() -> Iterator[ShowProgress]:
    """On stderr, if that is a terminal, and gone afterwards."""
    console = Console(stderr=True)
    columns = (BarColumn(24), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=1)

        def show(stage: str, fraction: float) -> None:
            # A full bar would stop the clock for the stages that follow.
            bar.update(task, description=plain(stage).plain, completed=min(fraction, 0.99))

        yield show
