import numpy as np
import pandas as pd
import pytest

from decision_audit.data.tables import TableReader
from decision_audit.errors import InputError
from decision_audit.schema.study import StudyRequest
from decision_audit.studies.confounding import Confounding, survivors
from decision_audit.studies.run import count_parts, run_part, study, summarise
from tests.engine.worlds import holds

COLUMNS = {"treatment": "t", "outcome": "y", "features": ["x", "u"]}


def experiment(rows=6_000):
    """The effect is 1 where x = 1, else 0. `u` moves the outcome only where x = 0, so selection reverses OM."""
    rng = np.random.default_rng(0)
    household = np.arange(rows) // 3
    x, u, t = rng.integers(2, size=rows), rng.normal(size=rows), rng.integers(2, size=rows)[household]
    y = t * x + 2 * u * (1 - x) + rng.normal(0, 0.5, rows)
    return pd.DataFrame({"household": household, "x": x, "u": u, "t": t, "y": y})


def request(columns=None, **design):
    usual = {"confounder": "u", "strengths": [0, 0.4], "splits": 1, "experiment_size": 1_000}
    usual |= {"kind": "selection", "policy": {"kind": "top_fraction", "fraction": 0.4}}
    return StudyRequest.model_validate({"design": usual | design | {"columns": COLUMNS | (columns or {})}})


@pytest.fixture(scope="module")
def result():
    return study(request(splits=2), experiment())


def test_selection_biases_the_log_but_not_the_judge(result):
    clean, confounded = result.selection.points
    assert holds(clean.naive_effect, 0.5) and holds(clean.true_effect, 0.5)
    # Removing the lowest 40% lifts a normal's mean by 0.644: twice over, at slope 2, for half of the people.
    assert holds(confounded.naive_effect, 0.5 + 2 * 0.644)
    assert confounded.true_effect == clean.true_effect
    assert (clean.log_rows, confounded.log_rows, clean.judging_rows) == (2_000, 1_200, 3_000)


def test_a_reversed_log_loses_to_the_experiment_and_combined_recovers(result):
    clean, confounded = result.selection.points
    assert holds(clean.values["om"], 0.4) and holds(confounded.values["om"], 0)
    assert holds(confounded.values["combined"], 0.4)
    assert confounded.differences["om - em"].high < 0
    assert result.selection.bearable_strength == 0


def test_parts_in_any_order_give_the_one_call_result(result):
    asked = request(splits=2)
    parts = [run_part(asked, experiment(), index) for index in range(count_parts(asked, experiment()))]
    assert summarise(asked, parts[::-1]) == result


def test_the_goal_less_mirrors_the_study():
    more = study(request(strengths=[0.2]), experiment(3_000)).selection.points[0]
    less = study(request(strengths=[0.2], goal="less"), experiment(3_000).eval("y = -y")).selection.points[0]
    assert less.naive_effect.estimate == pytest.approx(-more.naive_effect.estimate)
    assert less.values["om"].estimate == pytest.approx(more.values["om"].estimate, abs=0.01)


def test_no_cluster_is_in_two_pieces_and_no_model_sees_the_confounder():
    asked, table = request({"cluster": "household"}), experiment().eval("y = household")
    confounding = Confounding(asked, asked.design, TableReader(table, "the experiment"))
    households = [set(piece.sample.outcome) for piece in confounding.pieces(0, 0)]
    assert sum(map(len, households)) == len(set.union(*households)) == 2_000
    assert [feature.name for feature in confounding.data.features] == ["x"]


@pytest.mark.parametrize(("strength", "removed"), [(0.25, [1, 7]), (-0.25, [3, 4]), (0, [])])
def test_selection_removes_the_lowest_treated_and_the_highest_controls(strength, removed):
    treated, confounder = np.repeat([1.0, 0.0], 4), np.array([np.nan, 1, 2, 3, 1, np.nan, 2, 3])
    kept = survivors(treated, confounder, strength, np.random.default_rng(0))
    assert np.flatnonzero(~kept).tolist() == removed


def test_a_two_valued_text_selects_like_its_numbers():
    table, asked = experiment(3_000), request(strengths=[0.3])
    as_text = study(asked, table.assign(u=np.where(table.u > 0, "male", "female")))
    assert as_text.selection == study(asked, table.assign(u=table.u > 0)).selection


@pytest.mark.parametrize(
    ("asked", "changes", "code", "named"),
    [
        (request(confounder="T"), {}, "column_reused", "confounder"),
        (request(confounder="v"), {}, "unknown_column", "`v`"),
        (request({"features": ["U"]}), {}, "no_features", "`u`"),
        (request({"scores": ["household"]}), {}, "scores_in_study", "audit"),
        (request(experiment_size=3_000), {}, "too_few_rows", "6,100"),
        (request(policy={"kind": "profit", "value": 1, "cost": 1, "budget": 9}), {}, "population_required", "budget"),
        (request(), {"u": 1}, "constant_confounder", "`u`"),
        (request(), {"u": ["a", "b", "c"] * 2_000}, "not_numeric", "`u`"),
        (request(), {"t": [1] * 20 + [0] * 5_980}, "too_few_rows", "treated rows in the study's"),
    ],
)
def test_bad_input_is_refused_before_any_part_runs(asked, changes, code, named):
    with pytest.raises(InputError, match=named) as refusal:
        count_parts(asked, experiment().assign(**changes))
    assert refusal.value.code == code
