"""Tables as files to download."""

from collections.abc import Iterator
from typing import BinaryIO, Literal

from fastapi.responses import StreamingResponse
from pyarrow.parquet import ParquetFile

from audit_service.http.specification import BINARY
from decision_audit.exports import csv_chunks

FileFormat = Literal["csv", "parquet"]
MEDIA_TYPES = {"parquet": "application/octet-stream", "csv": "text/csv"}
FILE_CONTENT = dict.fromkeys(MEDIA_TYPES.values(), BINARY)
CHUNK_BYTES = 2**20


def download(parquet: BinaryIO, name: str, format: FileFormat) -> StreamingResponse:
    """Sends an open Parquet file as it is or as CSV, a piece at a time, and closes it."""
    return StreamingResponse(
        _as_csv(parquet) if format == "csv" else _as_is(parquet),
        media_type=MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="{name}.{format}"'},
    )


def _as_is(parquet: BinaryIO) -> Iterator[bytes]:
    with parquet:
        while chunk := parquet.read(CHUNK_BYTES):
            yield chunk


def _as_csv(parquet: BinaryIO) -> Iterator[bytes]:
    with parquet:
        table = ParquetFile(parquet)
        yield from csv_chunks(table.iter_batches(), table.schema_arrow)
