"""The tables that a request names: a file, a reference, or a data set that the server already has."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from audit_cli.failure import CommandError, ExitCode, misuse
from audit_cli.flags.table import Document, Flags
from audit_cli.request import checked

if TYPE_CHECKING:
    from audit_cli.client import Client


@dataclass(frozen=True)
class Source:
    file: Path | None = None
    reference: Document | None = None
    dataset_id: str | None = None
    options: Document = field(default_factory=dict)

    @classmethod
    def of_file(cls, file: Path, flags: Flags, options: object = None) -> Self:
        if file.is_dir():
            raise misuse(f"{file} is a folder. Name a file.")
        if not file.exists():
            raise misuse(f"There is no file {file}.")
        if file.is_file() and not file.stat().st_size:
            raise CommandError(ExitCode.DATA, "empty_file", f"{file} is empty.")
        return cls(file, options=_read_options(flags, options))

    @classmethod
    def take(cls, fields: Document, file: Path | None, flags: Flags, request_file: Path | None) -> Self | None:
        """Takes its keys out of a request's `fields`. A `file` from the command line wins over them."""
        named, reference, dataset_id, options = (
            fields.pop(key, None) for key in ("file", "reference", "dataset_id", "options")
        )
        if named and request_file and not file:
            file = request_file.parent / str(named)
        if file:
            return cls.of_file(file, flags, options)
        if reference:
            return cls(reference=reference, options=_read_options(flags, options))
        return cls(dataset_id=str(dataset_id)) if dataset_id else None

    def is_same_table(self, other: Self) -> bool:
        if self.file and other.file:
            return self.file.samefile(other.file) and self.options == other.options
        return self == other

    def send(self, client: "Client") -> str:
        """Returns the data set's id."""
        if self.file:
            return client.upload(self.file, self.options)["id"]
        return client.refer(self.reference, self.options)["id"] if self.reference else str(self.dataset_id)


def _read_options(flags: Flags, options: object) -> Document:
    from decision_audit.schema.intake import ReadOptions

    merged = flags.only("options").over({"options": options or {}})
    return checked(ReadOptions, merged["options"], flags, at=("options",))
