import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from decision_audit.data import thinning
from decision_audit.errors import InputError
from tests.engine.worlds import codes, experiment, holds, judge_scores, numbers, run

TABLE = experiment(400).assign(y=lambda table: (table.y > 0.5).astype(int))
NAMED = TABLE.assign(t=TABLE.t.map({1: "email", 0: "holdout"}))


def refusal(table, **request):
    with pytest.raises(InputError) as caught:
        run(table, **request)
    return caught.value


@pytest.fixture(scope="module")
def plain_numbers():
    return numbers(run(TABLE))


def with_cell(column, value, table=TABLE):
    return table.assign(**{column: table[column].astype(object).where(table.index != 6, value)})


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        (TABLE.astype({"t": bool}), {}),
        (TABLE.astype({"t": float, "y": float}), {}),
        (TABLE.astype({"y": bool}), {}),
        (TABLE.astype({"t": "category", "y": "Int64"}), {"control": False}),
        (TABLE.assign(t=TABLE.t.map({1: "TRUE", 0: "false"}), y=TABLE.y.map({1: "Yes", 0: "no"})), {}),
        (NAMED, {"control": "holdout"}),
        (NAMED, {"treated": "email"}),
        (NAMED.assign(t=np.where(TABLE.a > 0, NAMED.t.str.upper() + " ", NAMED.t)), {"control": "Holdout"}),
        (TABLE.rename(columns={"t": " T", "y": "Y "}), {}),
        (pa.table(TABLE), {}),
        (TABLE.astype({"a": "Sparse[float]"}), {}),
    ],
)
def test_however_it_is_typed_the_result_is_the_same(table, columns, plain_numbers):
    assert numbers(run(table, columns=columns)) == plain_numbers


@pytest.mark.parametrize(
    ("table", "request_", "code", "words"),
    [
        (TABLE.rename(columns={"y": "yy"}), {}, "unknown_column", "nearest: `yy`"),
        (TABLE, {"columns": {"cluster": "store"}}, "unknown_column", "`store`"),
        (TABLE.rename(columns={"y": "Y"}).assign(**{"y ": 0}), {}, "ambiguous_column", "`Y`"),
        (NAMED, {}, "arms_unnamed", "`email` and `holdout`"),
        (NAMED, {"columns": {"control": "none"}}, "unknown_label", "`email` and `holdout`"),
        (with_cell("t", "call", NAMED), {"columns": {"treated": "email"}}, "arms_unnamed", "`call`"),
        (with_cell("t", "NA", NAMED), {"columns": {"control": "holdout"}}, "missing_values", "`t` is missing in row 7"),
        (TABLE, {"outcome_cap": 0}, "constant_outcome", "`outcome_cap` of 0"),
        (TABLE.assign(t=1), {}, "single_arm", "holds `1`"),
        (TABLE.assign(y=0), {}, "constant_outcome", "`y` is 0"),
        (with_cell("y", "refund"), {}, "not_numeric", "`refund` in row 7"),
        (TABLE.assign(y=datetime.date(2026, 1, 1)), {}, "not_numeric", "dates"),
        (with_cell("y", np.inf).astype(float), {}, "out_of_range", "row 7"),
        (with_cell("y", None), {}, "missing_values", "`y` is missing in row 7"),
        (with_cell("y", "NA"), {}, "missing_values", "`y` is missing in row 7"),
        (with_cell("t", None), {}, "missing_values", "`t` is missing in row 7"),
        (TABLE[:30], {}, "too_few_rows", "30 rows"),
        (TABLE.assign(t=(TABLE.index > 3) * 1), {}, "too_few_rows", "4 control rows"),
        (TABLE.assign(s=TABLE.t), {"columns": {"cluster": "s"}}, "too_few_clusters", "1 clusters"),
        (TABLE, {"columns": {"features": ["a", "Y"]}}, "column_reused", "outcome"),
        (TABLE.assign(w=1 - 2 * (TABLE.index == 6)), {"columns": {"weight": "w"}}, "out_of_range", "row 7"),
        (TABLE.assign(p=50), {"source": {"treatment_probability": "p"}}, "out_of_range", "395 more"),
        (with_cell("effect", None), {"columns": {"scores": ["effect"]}}, "missing_values", "row 7"),
        (TABLE.assign(om=1), {"columns": {"scores": ["om"]}}, "reserved_name", "`om`"),
        (TABLE.assign(a=[[1]] * 400).pipe(pa.table), {}, "unsupported_column", "`a`"),
        (NAMED, {"source": {"where": [{"column": "t", "value": "sms"}]}}, "no_rows_match", "`email`"),
        (NAMED, {"source": {"where": [{"column": "t", "op": "<", "value": 1}]}}, "bad_filter", "text"),
        (TABLE, {"source": {"where": [{"column": "a", "value": "big"}]}}, "bad_filter", "`big`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(table, request_, code, words):
    error = refusal(table, **request_)
    assert error.code == code
    assert words in error.message


def test_incomplete_rows_are_dropped_on_request_and_counted_by_arm():
    table = TABLE.astype({"t": float, "y": float})
    table.loc[table.index[table.t == 1][:2], "y"] = table.loc[table.index[table.t == 0][:1], "y"] = np.nan
    table.loc[399, "t"] = np.nan
    result = run(table, drop_incomplete_rows=True).result
    assert "2 treated, 1 control and 1 with no arm" in result.checks[0].message
    assert result.provenance.sources["experimental"].rows == 396


def test_rows_that_were_not_randomized_are_refused_or_set_aside():
    table, source = TABLE.assign(p=np.where(TABLE.index.isin([2, 6]), 1, 0.5)), {"treatment_probability": "p"}
    assert "rows 3, 7" in refusal(table, source=source).message
    verdict = run(table, source=source | {"set_aside_unrandomized": True}).result.verdict
    assert "covers only people like the 398 who were randomized" in verdict.summary


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ({"column": "group", "value": "Holdout"}, 100),
        ({"column": "group", "op": "!=", "value": "holdout"}, 300),
        ({"column": "n", "op": "not in", "value": [1, "2"]}, 398),
        ({"column": "n", "op": ">=", "value": 250}, 150),
        ({"column": "at", "op": "<=", "value": "2026-01-05"}, 120),
        ({"column": "at", "op": "<", "value": "2026-01-05T06:00"}, 102),
        ({"column": "flag", "value": True}, 200),
        ({"column": "rate", "value": 0.1}, 400),
    ],
)
def test_row_filter(condition, rows):
    table = TABLE.assign(
        n=range(400),
        group=["holdout", "rollout", None, "rollout"] * 100,
        at=pd.date_range("2026-01-01", periods=400, freq="h"),
        flag=[True, False] * 200,
        rate=np.float32(0.1),
    )
    result = judge_scores(table, "a", source={"where": [condition]}).result
    assert result.provenance.sources["experimental"].rows == rows


def test_stray_words_among_numbers_do_not_turn_a_feature_into_levels():
    table = experiment()
    finished = run(table.assign(a=table.a.astype(str).where(table.index % 100 > 0, "unknown")))
    assert "text_among_numbers" in codes(finished)
    assert np.corrcoef(finished.score(table).score, table.effect)[0, 1] > 0.9


def test_a_thinned_log_keeps_its_rare_rows_and_its_means(monkeypatch):
    monkeypatch.setattr(thinning, "KEPT_ROWS", 11_700)
    rng = np.random.default_rng(0)
    a, t = rng.normal(size=100_000), rng.random(100_000) < 0.85
    log = pd.DataFrame({"a": a, "b": a[::-1], "t": t, "y": rng.random(100_000) < 0.02 + 0.04 * t * (a > 0)})
    kept, weight = thinning.thin(1 * t, log[["y"]].to_numpy(float), np.ones(100_000), rng)
    assert log.y[kept].sum() > 0.9 * log.y.sum()
    assert np.average(log.y[kept], weights=weight) == pytest.approx(log.y.mean(), rel=0.03)

    result = run(observational=log, policy={"kind": "threshold", "threshold": 0.02}).result
    assert result.provenance.rows_used["fitting on the log"] == pytest.approx(20_000, rel=0.05)
    assert holds(result.candidates[0].value, 0.01)


def test_an_arm_that_is_not_asked_for_is_left_out_with_a_finding():
    three = pd.concat([NAMED, NAMED.assign(t="call", y=None)])
    finished = run(three, columns={"control": "holdout", "treated": "email"})
    assert finished.result.candidates == run(NAMED, columns={"control": "holdout"}).result.candidates
    assert "also holds `call`" in finished.result.checks[0].message
    assert "other_arms" in codes(run(NAMED, three, columns={"control": "holdout"}))


def test_a_control_called_none_needs_no_naming_beside_the_named_arm(plain_numbers):
    finished = run(NAMED.replace({"t": {"holdout": "None"}}), columns={"treated": "email"})
    assert numbers(finished) == plain_numbers


@pytest.mark.parametrize("placeholder", [-999, -99, 9_999])
def test_a_placeholder_for_gaps_is_a_finding_and_in_the_outcome_voids_the_verdict(placeholder):
    marked = np.where(TABLE.index % 5, np.exp(TABLE.a), placeholder)
    (finding,) = run(TABLE.assign(a=marked)).result.checks
    assert (finding.code, finding.severity) == ("placeholder_value", "warning")
    assert "`a`" in finding.message and "20%" in finding.message
    assert run(TABLE.assign(y=np.where(TABLE.index == 3, placeholder, TABLE.y))).result.verdict.deploy is None


def test_a_price_of_99_is_no_placeholder():
    assert not codes(run(TABLE.assign(y=99 * TABLE.y, a=np.where(TABLE.a > 0, 99, 49.5 * TABLE.y.shift(fill_value=0)))))


@pytest.mark.parametrize(
    "retype",
    [
        lambda a: (pd.Timestamp("2026-01-01") + pd.to_timedelta(100 * a, unit="D")).dt.strftime("%Y-%m-%d"),
        lambda a: pd.Timestamp("2026-01-01", tz="Asia/Tokyo") + pd.to_timedelta(100 * a, unit="D"),
        lambda a: pd.to_timedelta(a, unit="h"),
        lambda a: pd.cut(a, 12),
        lambda a: (100 * a).map(lambda number: decimal.Decimal(round(number))),
    ],
    ids=["dates as text", "zoned times", "durations", "intervals", "decimals"],
)
def test_a_feature_is_understood_in_any_of_pandas_types(retype):
    table = experiment().assign(a=lambda table: retype(table.a))
    assert np.corrcoef(run(table).score(table).score, table.effect)[0, 1] > 0.9


def test_text_that_never_repeats_is_reported():
    assert "feature_too_varied" in codes(run(TABLE.assign(b=[f"note {row}" for row in TABLE.index])))


def test_a_design_column_that_one_source_lacks_does_not_go_unnoticed():
    log, trial = experiment(400, 1).assign(store=range(400), w=1), TABLE.assign(store_id=range(400))
    assert "nearest: `store_id`" in refusal(trial, observational=log, columns={"cluster": "store"}).message
    assert "column_in_one_source" in codes(run(trial, log, columns={"weight": "w"}))
