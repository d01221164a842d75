"""People unlike any who were tested are left alone, and people like them are not."""

import re

import numpy as np
import pandas as pd
import pytest

from decision_audit.errors import InputError
from tests.engine.worlds import codes, run, said

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FEATURES = ["spend", "days", "taste", "age", "orders", "country", "plan"]
PAYS = {"kind": "threshold", "threshold": 0.2}


def people(rows, seed):
    rng = np.random.default_rng(seed)
    z = 0.9 * rng.normal(size=(rows, 4)) + 0.4 * rng.normal(size=(rows, 1))
    return pd.DataFrame(
        {
            "spend": np.exp(4 + 1.5 * z[:, 0]),
            "days": np.ceil(np.exp(3 + z[:, 1])),
            "taste": z[:, 2],
            "age": np.where(rng.random(rows) < 0.1, np.nan, (45 + 10 * z[:, 3]).round()),
            "orders": rng.poisson(2, rows),
            "country": rng.choice(["de", "fr", "it", "es"], rows),
            "plan": rng.integers(1, 6, rows),
            "old_score": z[:, 0] - z[:, 1] + z[:, 2],
        }
    )


def tested(table, effect=1.0):
    rng = np.random.default_rng(len(table))
    treated = rng.integers(2, size=len(table))
    return table.assign(t=treated, y=effect * treated + rng.normal(size=len(table)))


tested.__test__ = False
BASE = people(10_000, 1)


def audited(table, log=None, columns=None, **request):
    return run(tested(table), log, columns={"features": FEATURES} | (columns or {}), **{"policy": PAYS} | request)


@pytest.mark.parametrize(
    "cut",
    [
        "spend > 100",
        "days <= 30",
        "-0.5 < taste < 1",
        "taste < -0.3 or taste > 0.6",
        "orders >= 3",
        "country in ('de', 'fr')",
        "plan in (1, 2, 5)",
        "age == age",
        "spend > 40 and taste < 0.5",
        "old_score > 0.8",
        "old_score > -1",
        "taste > 0.7 or spend > 150",
    ],
)
def test_people_beyond_a_cut_are_not_treated(cut):
    finished = audited(people(16_000, 0).query(cut)[:3_000])
    targets, inside = finished.score(BASE), BASE.eval(cut)
    assert said(finished) == ("everyone", "clear")
    assert targets.treat.equals(targets.covered)
    assert targets.treat[inside].mean() > 0.98
    assert targets.treat[~inside].mean() < (0.3 if " or spend" in cut else 0.12)  # a corner is found only roughly
    assert finished.score(BASE, extrapolate=True).treat.all()


@pytest.mark.parametrize("rows", [150, 600, 5_000])
def test_the_same_people_are_covered_to_the_end_of_a_heavy_tail(rows):
    rng = np.random.default_rng(rows)
    more = {
        "town": lambda count: rng.zipf(1.6, count).astype(str) + "ville",
        "refunds": lambda count: (rng.random(count) < 0.01) * rng.pareto(1.5, count),
        **{f"flag {index}": lambda count: rng.random(count) < 0.004 for index in range(12)},
    }
    table, base = (
        each.assign(**{name: draw(len(each)) for name, draw in more.items()}) for each in (people(rows, 0), BASE)
    )
    covered = audited(table, columns={"features": FEATURES + list(more)}).score(base).covered
    assert covered.mean() > 0.98
    assert base.spend[covered].sum() > 0.98 * base.spend.sum()


def test_people_who_were_tested_ten_times_cover_as_many_as_if_tested_once():
    table = people(400, 0).assign(customer=range(400))
    assert (
        audited(pd.concat([table] * 10), columns={"id": "customer"})
        .score(BASE.assign(customer=BASE.index))
        .covered.mean()
        > 0.98
    )


def test_a_supplied_score_is_held_to_the_range_that_was_tested():
    finished = audited(people(8_000, 0).query("old_score > 0.8"), columns={"features": [], "scores": ["old_score"]})
    assert "in the experiment, where `old_score` starts at about 0.8" in finished.result.verdict.covers
    assert not finished.score(BASE, candidate="everyone").treat[BASE.old_score < 0.7].any()


@pytest.mark.parametrize(
    ("cut", "words"),
    [
        ("-0.5 < taste < 1", r", where `taste` runs from about -0\.4\d+ to 0\.9\d+\."),
        ("country == 'de'", r", where `country` is `de`\."),
        ("old_score > 0.8", r"\. People with a mix of `\w+`, `\w+` and other features that it hardly held are left"),
    ],
)
def test_the_verdict_says_whom_it_covers(cut, words):
    covers = audited(people(16_000, 0).query(cut)[:3_000]).result.verdict.covers
    assert re.match(f"The verdict covers people like those in the experiment{words}", covers), covers


def test_a_share_is_of_the_whole_table_and_exploration_reaches_the_uncovered():
    finished = audited(people(6_000, 0).query("taste > 0"), policy={"kind": "top_fraction", "fraction": 0.3})
    for name in ("em", "random"):
        targets = finished.score(BASE, candidate=name)
        assert targets.treat.sum() == targets.treat[targets.covered].sum() == 3_000
    explored = finished.score(BASE, exploration=0.1, seed=0)
    assert 0.03 < explored.treat[~explored.covered].mean() < 0.12


def test_a_log_covers_people_for_its_models_only_and_the_verdict_then_leans():
    log = people(8_000, 2)
    log, trial = tested(log, 2 * np.sign(log.plan - 2.5)), people(6_000, 0).query("taste > 0")
    finished = run(tested(trial, 2 * np.sign(trial.plan - 2.5)), log, columns={"features": FEATURES}, policy=PAYS)
    assert said(finished) == ("combined", "leaning")
    assert "covered_by_log_only" in codes(finished)
    assert finished.score(BASE).covered.mean() > 0.98
    assert not finished.score(BASE, candidate="em").covered[BASE.taste < -0.1].any()


def test_a_log_alone_does_not_cover_those_whom_it_never_treated():
    log = tested(people(8_000, 2))
    log.loc[log.taste < -0.3, "t"] = 0
    finished = run(observational=log, columns={"features": FEATURES}, policy=PAYS)
    treat = finished.score(BASE).treat
    assert treat[BASE.taste < -0.5].mean() < 0.02 and treat[BASE.taste > 0].mean() > 0.95


def test_a_value_column_never_decides_coverage():
    policy = {"kind": "profit", "value": "spend", "cost": 1}
    assert (
        audited(people(4_000, 0).query("spend < 100"), policy=policy).score(BASE).covered[BASE.spend > 500].mean() > 0.9
    )


def test_dates_that_have_moved_on_are_refused_by_name():
    def dated(table, start):
        return table.assign(last_order=pd.Timestamp(start) + pd.to_timedelta(np.arange(len(table)) % 90, unit="D"))

    finished = audited(dated(people(1_000, 0), "2026-01-01"), columns={"features": ["taste", "last_order"]})
    with pytest.raises(InputError, match="In `last_order`, 100% of this table lies outside"):
        finished.score(dated(BASE, "2026-06-01"))
