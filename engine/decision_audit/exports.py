"""CSV that is safe to open in a spreadsheet."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

# What a spreadsheet would run. Apostrophes before it count, so that intake can take exactly one off again.
FORMULA_START = r"'*\s*[=+\-@]"
_SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"
_ROWS_PER_CHUNK = 65_536


def csv_chunks(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[bytes]:
    """The header, then the rows, as UTF-8. Text that would run as a formula gets an apostrophe before it."""
    names = _defused(pa.array(schema.names, pa.string()))
    yield _lines([names.slice(index, 1) for index in range(len(names))])
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_PER_CHUNK):
            yield _lines([_defused(column) for column in batch.slice(start, _ROWS_PER_CHUNK).columns])


def _defused(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if cells.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return cells
    cells = cells.cast(pa.string())
    risky = pc.match_substring_regex(cells, rf"^({FORMULA_START}|[\t\r])")
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


def _lines(columns: list[pa.Array]) -> bytes:
    batch = pa.record_batch(columns, names=[""] * len(columns))
    sink = pa.BufferOutputStream()
    csv.write_csv(batch, sink, csv.WriteOptions(include_header=False, batch_size=8_192))
    return sink.getvalue().to_pybytes()
