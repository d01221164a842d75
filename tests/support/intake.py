"""Reads bytes through intake, for tests that care only about the table that comes out."""

import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from decision_audit.errors import InputError
from decision_audit.intake.snapshot import write_snapshot
from decision_audit.schema.intake import DEFAULT_LIMITS, ReadOptions


def snapshot(content, limits=DEFAULT_LIMITS, **options):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder) / "upload", Path(folder) / "snapshot"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        write_snapshot(source, target, ReadOptions(**options), limits)
        return pq.ParquetFile(target).read()


def read(content, **options):
    return snapshot(content, **options).to_pydict()


def refusal(content, **options):
    """The error as `code: message`."""
    with pytest.raises(InputError) as caught:
        snapshot(content, **options)
    assert tempfile.gettempdir() not in caught.value.message
    return f"{caught.value.code}: {caught.value.message}"


def column(*cells, delimiter=",", **options):
    """What these cells become, as a column beside a row number."""
    rows = [f'{number}{delimiter}"{cell}"' for number, cell in enumerate(cells)]
    return read("\n".join([f"row{delimiter}x", *rows]), **options)["x"]
