import csv
import datetime as dt
import io

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_audit.exports import csv_chunks
from tests.support.intake import read


def exported(columns):
    table = pa.table(columns)
    return b"".join(csv_chunks(table.to_batches(), table.schema))


def rows(columns):
    return list(csv.reader(io.StringIO(exported(columns).decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\rx", " =1", "-1\n=2"])
def test_a_formula_is_defused_in_cells_and_in_headers(text):
    assert rows({text: [text], "kind": pa.array([text]).dictionary_encode()}) == [
        [f"'{text}", "kind"],
        [f"'{text}", f"'{text}"],
    ]


def test_ids_and_negative_numbers_are_left_alone():
    ids = ["007", "7", "+4917012345", "-5", "O'Neil"]
    assert rows({"id": ids, "score": [-0.5] * 5})[1:] == [[id, "-0.5"] for id in ids]


def test_no_rows_still_give_the_header():
    assert b"".join(csv_chunks([], pa.schema({"a": pa.int64()}))) == b'"a"\n'


def test_a_large_batch_goes_out_in_pieces():
    batch = pa.record_batch({"x": range(200_000)})
    chunks = list(csv_chunks([batch], batch.schema))
    assert max(chunk.count(b"\n") for chunk in chunks) < 100_000
    assert b"".join(chunks).split()[1:] == [b"%d" % number for number in range(200_000)]


def test_intake_reads_every_type_back():
    columns = {
        "=id": ["007", "=1+1", None],
        "score": [-1e-7, 1e21, 1.234],
        "treat": [True, False, None],
        "day": [dt.date(2026, 1, 2)] * 3,
        "seen": [dt.datetime(2026, 1, 2, 3, 4, 5, 6)] * 3,
    }
    assert read(exported(columns)) == columns


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(st.lists(st.text("=+-@'\",;é 1\n", max_size=5).map(lambda text: f"{text}x".strip()), min_size=1, max_size=5))
def test_intake_reads_any_id_back(ids):
    assert read(exported({"id": ids, "score": [0.5] * len(ids)}))["id"] == ids
