"""Stored files. Only an upgrade changes a file once it is written."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from audit_service.errors import is_disk_full, unavailable


class Storage(ABC):
    """A missing file raises FileNotFoundError, and any other fault a 503."""

    faults: tuple[type[Exception], ...] = (OSError,)

    @abstractmethod
    def create(self) -> None:
        """Readies a place that is new, or that an earlier version filled."""

    @abstractmethod
    def open(self, name: str) -> BinaryIO: ...

    @abstractmethod
    def read(self, name: str, seconds: float | None = None) -> bytes:
        """A small file at once, giving up on a silent server after `seconds`."""

    @abstractmethod
    def fetch(self, name: str, folder: Path) -> Path:
        """A local path to read the file at: its own, or that of a copy in `folder`."""

    @abstractmethod
    def write(self, name: str, chunks: Iterable[bytes]) -> None: ...

    @abstractmethod
    def keep(self, source: Path, name: str) -> None:
        """Stores a local file, which may be moved."""

    @abstractmethod
    def replace(self, name: str, content: bytes) -> None:
        """A reader, and a crash, find the old content or the new."""

    @abstractmethod
    def remove_earlier_versions(self, name: str) -> None:
        """What the storage has kept of a file that was replaced."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """A file or a folder. Raises unless nothing of it remains."""

    @abstractmethod
    def names(self) -> list[str]: ...

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except PermissionError as error:
            raise unavailable("The file storage refused the service access.") from error
        except self.faults as error:
            if is_disk_full(error):
                raise
            raise unavailable("The file storage cannot be reached. Try again.") from error
