"""The rule that a person can type, against known truth and against typing it."""

import re

import numpy as np
import pandas as pd
import pytest

from decision_audit.report import render_audit
from tests.engine.worlds import candidate, experiment, holds, run

FEATURES = {"features": ["spend", "age", "channel", "noise"]}
PAYS = {"kind": "threshold", "threshold": 0.5}


def customers(rows, seed):
    """Only big spenders on the web or the app respond. Either condition alone gains nothing."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"spend": rng.lognormal(4.2, 0.8, rows), "noise": rng.normal(size=rows)})
    table["age"] = np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 80, rows))
    table["channel"] = rng.choice(["web", "app", "store", "phone", "post"], rows)
    table["effect"] = 1.2 * ((table.spend > 100) & table.channel.isin(["web", "app"]))
    treated = rng.integers(2, size=rows)
    return table.assign(t=treated, y=treated * table.effect + 0.5 * rng.normal(size=rows))


def typed(rule, table):
    """Each row's arm, from the words alone."""

    def meets(part):
        name, sign, rest = re.fullmatch(r"\(?`(\w+)` (≤|>|is not|is) (.*?)\)?", part).groups()
        if sign.startswith("is"):
            return (table[name].isin(re.findall("`(.*?)`", rest)) | (table[name].isna() & ("missing" in rest))) == (
                sign == "is"
            )
        bound = float(rest.removesuffix(" or missing"))
        return (table[name] <= bound if sign == "≤" else table[name] > bound) | (
            table[name].isna() & ("missing" in rest)
        )

    met = [np.logical_and.reduce([meets(part) for part in each.when.split(" and ")]) for each in rule.conditions]
    assert np.sum(met, axis=0).max() == 1
    return np.select(met, [each.arm for each in rule.conditions], rule.otherwise)


TABLE, PEOPLE = customers(8_000, 0), customers(5_000, 1)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_niche_of_two_conditions_is_found_with_its_round_number(seed):
    finished = run(TABLE, columns=FEATURES, policy=PAYS, seed=seed)
    (condition,) = finished.result.rule.conditions
    assert set(re.findall("`(.*?)`", condition.when)) == {"spend", "channel", "web", "app"}
    assert "`spend` > 100" in condition.when
    assert holds(candidate(finished, "rule").value, np.mean((PEOPLE.effect - 0.5).clip(0)))
    assert finished.result.rule.kept_share > 0.9
    assert finished.result.verdict.deploy == "em"


def test_a_list_decides_exactly_as_the_words_read_with_several_arms_and_gaps():
    table = TABLE.assign(t=TABLE.t * (1 + TABLE.index % 2))
    table["y"] += (table.t == 2) * (2 * ~(table.age >= 40) - table.effect)
    finished = run(table, columns=FEATURES | {"control": 0}, policy=PAYS)
    rule = finished.result.rule
    assert {each.arm for each in rule.conditions} == {"1", "2"}
    assert (finished.score(PEOPLE, candidate="rule", extrapolate=True).arm == typed(rule, PEOPLE)).all()


def test_it_keeps_to_a_quota_and_most_of_a_smooth_models_lead():
    finished, people = run(experiment(5_000, effect=lambda table: 0.5 + table.a + table.b)), experiment(5_000, 1)
    treat = finished.score(people, candidate="rule").treat
    assert treat.sum() == 1_500
    assert np.mean(treat * (people.a + people.b)) > 0.85 * np.sqrt(2) * 0.3477  # the normal density at its top 30%
    rule = finished.result.rule
    assert sum(each.share * each.treated_share for each in rule.conditions) == pytest.approx(0.3, abs=0.01)
    assert len(rule.conditions) <= 6


def test_a_users_own_column_called_rule_keeps_its_name():
    table = experiment().assign(rule=lambda table: table.a > 0.6)
    finished = run(table, columns={"decisions": ["rule"]})
    assert (candidate(finished, "rule").kind, finished.result.rule) == ("decision", None)
    assert "Your rule <code>rule</code>" in (page := render_audit(finished.result)) and "simple rule" not in page


def test_a_level_with_and_in_its_name_is_spelled_as_it_is():
    table = TABLE.replace({"channel": {"web": "web and mail", "app": "app and chat"}})
    result = run(table, columns=FEATURES, policy=PAYS).result
    assert {"web and mail", "app and chat"} <= set(re.findall("`(.*?)`", result.rule.conditions[0].when))
    assert any("`web and mail`" in segment.rule for segment in result.explanation.segments)
