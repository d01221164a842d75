"""Stored files. A name is `JOB/upload` or `JOB/ATTEMPT/FILE`, and a file is never changed once written."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import fsspec

from audit_service.settings import Settings


class Storage:
    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.files_dir)
        self.is_local = fsspec.utils.get_protocol(url) == "file"
        options: dict[str, object] = {
            name: value.get_secret_value() for name, value in settings.storage_options.items()
        }
        # Other processes add and remove files, so a remembered listing would be wrong.
        options |= {"auto_mkdir": True} if self.is_local else {"use_listings_cache": False}
        self._files, self._root = fsspec.url_to_fs(url, **options)

    def open(self, name: str, mode: str = "rb") -> BinaryIO:
        return self._files.open(self._path(name), mode)

    def size(self, name: str) -> int:
        return self._files.size(self._path(name))

    def fetch(self, name: str, folder: Path) -> Path:
        """A local path to read the file at: its own, or that of a copy in `folder`."""
        if self.is_local:
            return Path(self._path(name)).resolve(strict=True)
        copy = folder / name.replace("/", "-")
        if not copy.exists():
            self._files.get_file(self._path(name), str(copy))
        return copy

    def keep(self, source: Path, name: str) -> None:
        if self.is_local:
            target = Path(self._path(name))
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source, target)
        else:
            self._files.put_file(str(source), self._path(name))
        self.flush(name)

    def flush(self, name: str) -> None:
        """A row must not outlive its file in a power cut."""
        if self.is_local:
            with Path(self._path(name)).open("rb") as file:
                os.fsync(file.fileno())

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(self._path(name), recursive=True)

    def check(self) -> None:
        """Raises if the folder or the bucket cannot be reached."""
        if self.is_local:
            self._files.makedirs(self._root, exist_ok=True)
        else:
            self._files.call_s3("head_bucket", Bucket=self._root.partition("/")[0])

    def _path(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"
