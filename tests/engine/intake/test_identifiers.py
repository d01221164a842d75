"""Ids come back so that they join, and labels keep their meaning, though intake knows no column's role."""

import datetime as dt
import io
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_audit import audit
from decision_audit.data.features import Feature
from decision_audit.data.identifiers import as_text_keys
from decision_audit.data.tables import TableReader
from decision_audit.data.values import as_labels, as_numbers
from decision_audit.errors import InputError
from decision_audit.exports import csv_chunks
from decision_audit.intake import read_table
from decision_audit.intake.parquet import write_records
from decision_audit.intake.snapshot import write_snapshot
from decision_audit.intake.words import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS
from decision_audit.schema.intake import DEFAULT_LIMITS
from tests.support.intake import column, parquet, uploaded, workbook

LONG = 1234567890123456789


def csv(cells, delimiter=","):
    return "\n".join([f"row{delimiter}x", *(f'{row}{delimiter}"{cell}"' for row, cell in enumerate(cells))])


def decimals(*values, precision=38, scale=9):
    return pa.array([value and Decimal(value) for value in values], pa.decimal128(precision, scale))


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["40012345601.0", "", "7.0"], [40012345601, None, 7]),
        (["40012345601,00", "7,00"], [40012345601, 7]),
        (["99999", "1e+05", "NA"], [99999, 100000, None]),
        ([f"{LONG}.00", f"{LONG + 1}.00", r"\N"], [LONG, LONG + 1, None]),
        (["0.1", "0.10", "NA"], ["0.1", "0.10", None]),
        (["a", "NA", "null", " "], ["a", None, None, None]),
        *(
            (cells, cells)
            for cells in (
                ["1.10", "1.20"],
                ["1.0", "1.1", "1.10", "40012345601", "20"],
                ["1", "1.0", "1.00"],
                ["0,1", "0,10"],
                ["007", "7"],
                ["1,234,567", "1234567"],
                ["40012345601.5", "1712345678.123456789"],
                [f"{LONG}00", f"{LONG}01"],
                ["10.11.12", "10.11.13"],
            )
        ),
    ],
    ids=str,
)
def test_ids_in_a_text_file(tmp_path, cells, ids):
    assert repr(uploaded(csv(cells), tmp_path).identifiers("x").to_pylist()) == repr(ids)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(st.lists(st.from_regex(r"-?[019]{1,20}(\.[019]{1,9})?", fullmatch=True), min_size=2, max_size=5, unique=True))
def test_ids_that_differ_stay_apart(tmp_path_factory, cells):
    ids = uploaded(csv(cells), tmp_path_factory.mktemp("ids")).identifiers("x")
    assert len(as_text_keys(ids).unique()) == len(cells)
    assert [Decimal(str(each)) for each in ids.to_pylist()] == [Decimal(cell) for cell in cells]


@pytest.mark.parametrize(
    ("stored", "keys"),
    [
        (decimals(LONG, LONG + 1, "0", None), [str(LONG), str(LONG + 1), "0", None]),
        (decimals(f"{LONG}000.25", f"{LONG}000", precision=30, scale=2), [f"{LONG}000.25", f"{LONG}000"]),
        (pa.array([40012345601.0, float("nan"), 2.0**60]), ["40012345601", None, str(2**60)]),
        (pa.array([2**64 - 1, 2**64 - 2], pa.uint64()), [str(2**64 - 1), str(2**64 - 2)]),
        (pa.array([bytes(16)], pa.uuid()), [str(uuid.UUID(int=0))]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_typed_ids_are_exact_in_memory_and_after_an_upload(tmp_path, stored, keys):
    for reader in TableReader(pa.table({"x": stored}), "the table"), uploaded(parquet(x=stored), tmp_path):
        assert as_text_keys(reader.identifiers("x")).to_pylist() == keys


def test_a_databases_decimals_are_exact_whatever_each_chunks_scale(tmp_path):
    chunks = [[[Decimal(f"{LONG}.00")], [Decimal("1.50")]], [[Decimal("1.5")]], [[None]]]
    write_snapshot(write_records(["x"], chunks, tmp_path, DEFAULT_LIMITS), tmp_path / "snapshot")
    assert TableReader(tmp_path / "snapshot", "the table").identifiers("x").to_pylist() == [
        str(LONG),
        "1.5",
        "1.5",
        None,
    ]


def test_a_sheets_numbers_gain_no_digit(tmp_path):
    reader = uploaded(workbook(Data=[["x", "code"], [1.234, 1.234], [2.5, "A"]]), tmp_path)
    assert [reader.identifiers(name).to_pylist() for name in reader.names] == [[1.234, 2.5], ["1.234", "A"]]


def test_keys_match_across_types():
    sevens = [pa.array([7]), pa.array([7.0]), pa.array(["7"]), pa.array(["7.0"]), decimals(7)]
    assert {(keys.type, keys[0].as_py()) for keys in map(as_text_keys, sevens)} == {(pa.large_string(), "7")}
    days = [dt.date(2026, 3, 1), dt.datetime(2026, 3, 1), "2026-03-01"]
    assert {as_text_keys(pa.array([day]))[0].as_py() for day in days} == {"2026-03-01"}
    different = ["7", "7.0", "07", "0.1", "0.10", "a", "A"]
    assert as_text_keys(pa.array(different)).to_pylist() == different


@pytest.mark.parametrize(("cells", "delimiter"), [(["0.1", "0.10", "2.50"], ","), (["0,1", "0,10", "2,50"], ";")])
def test_prices_stay_numbers(tmp_path, cells, delimiter):
    reader = uploaded(csv(cells * 2, delimiter), tmp_path)
    assert reader.names == ["row", "x"]
    assert reader.column("x").to_pylist() == read_table(tmp_path / "upload")["x"].tolist() == [0.1, 0.1, 2.5] * 2


@pytest.mark.parametrize(("cells", "ids"), [(["0.1", "0.10"], ["0.1", "0.10"]), ([f"{LONG}.0", "7.0"], [LONG, 7])])
def test_a_data_frame_from_a_file_keeps_ids(tmp_path, cells, ids):
    (tmp_path / "a").write_text(csv(cells))
    assert read_table(tmp_path / "a").to_dict("list") == {"row": [0, 1], "x": ids}


@pytest.mark.parametrize("word", sorted(MISSING_WORDS))
def test_a_frame_and_a_file_have_the_same_missing_words(word):
    cells = ["1.5", "2", word.upper()]
    numbers, stray = as_numbers(pa.array(cells, pa.large_string()))
    assert column(*cells) == [1.5, 2, None]
    assert np.isnan(numbers).tolist() == [False, False, True]
    assert not stray.any()


def test_full_width_digits_are_numbers(tmp_path):
    wide = "".join(chr(ord(character) + 0xFEE0) for character in "10.5")
    assert as_numbers(uploaded(csv([wide, "2"]), tmp_path).column("x"))[0].tolist() == [10.5, 2]


def test_a_frame_and_a_file_have_the_same_truth_words():
    cells = [word.upper() for word in (*TRUE_WORDS, *FALSE_WORDS)]
    assert as_numbers(pa.array(cells, pa.large_string()))[0].tolist() == column(*cells)


@pytest.mark.parametrize("offers", [["email", "sms"], ["10", "20"]], ids=str)
@pytest.mark.parametrize("control", ["none", "None", "NA"])
def test_a_missing_word_is_an_arm_only_if_it_is_named(tmp_path, offers, control):
    values = uploaded(csv([*offers, control, "null", ""]), tmp_path).labels("x")
    assert as_labels(values).codes.tolist() == [0, 1, -1, -1, -1]
    labels = as_labels(values, [control, None])
    assert (labels.codes.tolist(), labels.shown.to_pylist()) == ([0, 1, 2, -1, -1], [*offers, control])


def test_the_levels_of_stored_models_keep_their_codes():
    feature = Feature(name="x", kind="text", levels=["none", "na", "vero", "1"], shown=["None", "NA", "Vero", "yes"])
    codes, unseen = feature.encode(pa.array(["None", "NA", "Vero", "yes"], pa.large_string()))
    assert (codes.tolist(), unseen) == ([0, 1, 2, 3], 0)


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    x, treated = rng.normal(size=400), rng.integers(2, size=400)
    return pd.DataFrame({"id": range(400), "x": x, "arm": treated, "y": x * treated + rng.normal(size=400)})


def request(**columns):
    named = {"id": "id", "features": ["x"], "treatment": "arm", "outcome": "y"}
    return {"columns": named | columns, "experimental": {}}


@pytest.fixture(scope="module")
def scorer(people):
    return audit(request(), experimental=people).scorer


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("id,x\n40012345601.0,1\n40012345602.0,2\n", ["40012345601", "40012345602"]),
        ("id,x\n0.1,1\n0.10,2\n", ["0.1", "0.10"]),
        (parquet(id=decimals(LONG, LONG + 1), x=[1, 2]), [str(LONG), str(LONG + 1)]),
    ],
    ids=["floats", "codes", "decimals"],
)
def test_ids_reach_the_exported_list(tmp_path, scorer, content, ids):
    for table in uploaded(content, tmp_path).table, str(tmp_path / "upload"):
        rows = scorer.score(table).rows
        exported = b"".join(csv_chunks(rows.to_batches(), rows.schema))
        assert pd.read_csv(io.BytesIO(exported), dtype=str)["id"].tolist() == ids


def test_na_is_no_cluster(people):
    stores = ["NA" if row < 3 else f"s{row % 40}" for row in range(len(people))]
    with pytest.raises(InputError, match="`store` is missing in rows 1, 2, 3"):
        audit(request(cluster="store"), experimental=people.assign(store=stores))
