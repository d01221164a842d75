"""Which files of a folder are the parts of its table. Light enough for the API process."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from decision_audit.errors import InputError

Parts = dict[str, Path]
"""Parquet files in order, by their names inside the folder."""

_PART = re.compile(r"([^._/][^/]*/)*([^._/][^/]*\.(parquet|parq|pq)|[^._/][^./]*)", re.IGNORECASE)
_TABLE_FORMAT = re.compile(r"(^|/)(_delta_log/|\.hoodie/|metadata/.*\.metadata\.json$)")


def choose_parts(sizes: dict[str, int]) -> list[str]:
    """Passes over markers and checksums, and puts part 2 before part 10."""
    if any(map(_TABLE_FORMAT.search, sizes)):
        raise InputError(
            "unsupported_format",
            "The folder is a Delta, Hudi or Iceberg table, which keeps deleted rows. Export it as Parquet.",
        )
    names = [name for name, size in sizes.items() if size and _PART.fullmatch(name)]
    if not names:
        raise InputError("empty_file", "The folder holds no Parquet files.")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))


def list_parts(folder: Path, vet: Callable[[Path], object] = lambda entry: None) -> Parts:
    """`vet` sees each entry before it is followed, and may refuse it."""

    def walk(inner: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        for entry in inner.iterdir():
            vet(entry)
            if entry.is_file():
                yield entry
            elif entry.is_dir() and entry.resolve() not in above:
                yield from walk(entry, (*above, entry.resolve()))

    try:
        files = {file.relative_to(folder).as_posix(): file for file in walk(folder, (folder.resolve(),))}
    except PermissionError:
        raise InputError("unreadable_file", "Part of the folder may not be read.") from None
    names = choose_parts({name: file.stat().st_size for name, file in files.items()})
    return {name: files[name] for name in names}


def partition_values(name: str) -> dict[str, str | None]:
    """The columns that a name such as `arm=email/part-0.parquet` stands for."""
    pairs = (step.split("=", 1) for step in name.split("/")[:-1] if "=" in step)
    return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}
