"""Storage in a folder, private to the service's user."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from audit_service.files.names import ID_PATTERN
from audit_service.files.storage import Storage

FOLDER_MODE, FILE_MODE = 0o700, 0o600


class FolderStorage(Storage):
    def __init__(self, root: Path) -> None:
        self._root = root

    def create(self) -> None:
        with self._reaching():
            self._root.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
            for folder in self._root.iterdir():
                if ID_PATTERN.fullmatch(folder.name):
                    for path in (folder, *folder.rglob("*")):
                        path.chmod(FOLDER_MODE if path.is_dir() else FILE_MODE)

    def open(self, name: str) -> BinaryIO:
        with self._reaching():
            return (self._root / name).open("rb")

    def read(self, name: str, seconds: float | None = None) -> bytes:
        with self._reaching():
            return (self._root / name).read_bytes()

    def fetch(self, name: str, folder: Path) -> Path:
        with self.open(name):
            return self._root / name

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        with self._reaching():
            path = self._place(name)
            path.touch(FILE_MODE)
            with path.open("wb") as file:
                file.writelines(chunks)
            _flush(path)

    def keep(self, source: Path, name: str) -> None:
        with self._reaching():
            source.chmod(FILE_MODE)
            shutil.move(source, path := self._place(name))
            _flush(path)

    def replace(self, name: str, content: bytes) -> None:
        self.write(draft := f"{name}.new", [content])
        with self._reaching():
            _flush((self._root / draft).replace(self._root / name))

    def remove_earlier_versions(self, name: str) -> None:
        """A folder keeps none."""

    def remove(self, name: str) -> None:
        path = self._root / name
        with self._reaching():
            with suppress(FileNotFoundError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            if path.exists():  # another process is removing it too
                raise BlockingIOError

    def names(self) -> list[str]:
        with self._reaching():
            return sorted(path.relative_to(self._root).as_posix() for path in self._root.rglob("*") if path.is_file())

    def _place(self, name: str) -> Path:
        """Never makes the root: if that is gone, a disk is not mounted."""
        for folder in reversed(Path(name).parents[:-1]):
            (self._root / folder).mkdir(FOLDER_MODE, exist_ok=True)
        return self._root / name


def _flush(path: Path) -> None:
    """A row must not outlive its file in a power cut."""
    for entry in (path, path.parent):
        descriptor = os.open(entry, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
