"""The files that commands write: whole or not at all, and never over an input."""

import itertools
import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from audit_cli.failure import CommandError, ExitCode, misuse


def check_output(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Called before the work, so that none of it is wasted."""
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise misuse(f"{path} is an input of this command. Write to another file.")
    if path.is_dir():
        raise misuse(f"{path} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise misuse(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise misuse(f"Cannot write {path}: permission denied.")


def unused(name: str) -> Path:
    """report.html, or else report-2.html and so on: only a file that the user named is replaced."""
    first = Path(name)
    numbered = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
    return next(path for path in itertools.chain([first], numbered) if not os.path.lexists(path))


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as stream:
                stream.writelines(chunks)
        else:
            _replace(path.resolve(), chunks)
    except OSError as error:
        raise CommandError(ExitCode.FAULT, "not_written", f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path, chunks: Iterable[bytes]) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
