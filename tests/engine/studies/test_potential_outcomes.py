import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from decision_audit.errors import InputError
from decision_audit.schema.study import StudyPart, StudyRequest, Trial
from decision_audit.studies import data_sets
from decision_audit.studies.run import count_parts, run_part, study, summarise

COLUMNS = {
    "treatment": "z",
    "features": ["x", "kind"],
    "untreated_outcome": "y0",
    "treated_outcome": "y1",
    "untreated_mean": "mu0",
    "treated_mean": "mu1",
    "data_set": "name",
}
PLAIN_FOREST = {"learner": "forest", "forest": {"trees": 10, "centred": False, "leaf_size": 20}}


def table(count=3, rows=1_500):
    """The effect is 3 for half of the people and −1 for the rest: 1 on average, and 1.5 at best."""
    rng, size = np.random.default_rng(0), count * rows
    x = rng.integers(2, size=size)
    effect = 4.0 * x - 1
    noise = rng.normal(0, 0.2, size)
    columns = {"x": x, "kind": rng.choice(["a", "b"], size), "z": rng.random(size) < 0.4, "mu0": 0.0}
    return pd.DataFrame(columns).assign(
        mu1=effect, y0=noise, y1=noise + effect, name=[f"set {row % count}" for row in range(size)]
    )


def request(columns=None, settings=PLAIN_FOREST, **design):
    design = {"biases": [-4, 0, 2], "training_rows": 600, "experiment_sizes": [200, 600]} | design
    design |= {"kind": "potential_outcomes", "columns": COLUMNS | (columns or {})}
    return StudyRequest.model_validate({"design": design} | settings)


@pytest.mark.parametrize(
    "settings", [PLAIN_FOREST, {"learner": "auto"}, {"learner": "forest", "forest": {"trees": 6, "honest": True}}]
)
def test_bias_moves_decisions_as_worked_by_hand(settings):
    (trial,) = study(request(settings=settings), table(1)).potential_outcomes.trials
    nobody, best, everyone = trial.om_values
    assert (nobody, best, everyone) == (0, pytest.approx(1.5, abs=0.15), pytest.approx(1, abs=0.2))
    assert trial.em_values[0] <= trial.em_values[1] == best
    assert trial.random_value == pytest.approx(0.4, abs=0.06)


def test_the_threshold_is_charged_and_outcomes_judge_where_means_are_unknown():
    unknown = {"untreated_mean": None, "treated_mean": None, "data_set": None}
    result = study(request(unknown, biases=[0], threshold=2), table(1)).potential_outcomes
    assert result.trials[0].om_values == [pytest.approx(0.5, abs=0.05)]


def test_parts_in_any_order_from_a_file_on_two_threads_give_the_one_call_result(tmp_path, monkeypatch):
    monkeypatch.setattr(data_sets, "MOST_PARTS", 2)
    monkeypatch.setenv("DECISION_AUDIT_THREADS", "1")
    whole = study(request(), table())
    monkeypatch.setenv("DECISION_AUDIT_THREADS", "2")
    table().to_parquet(path := tmp_path / "table.parquet")
    assert count_parts(request(), path) == 2
    parts = [StudyPart.model_validate_json(run_part(request(), path, i).model_dump_json()) for i in (1, 0)]
    result = summarise(request(), parts)
    assert result.potential_outcomes == whole.potential_outcomes
    assert result.content_hash == hashlib.sha256(path.read_bytes()).hexdigest()
    assert sorted(trial.data_set for trial in whole.potential_outcomes.trials) == ["set 0", "set 1", "set 2"]


def test_the_grid_and_table_count_every_data_set_once():
    values = [(0.01, 0.03, 0.035), (0.01, 0.03, 0.04), (0.01, 0.03, 0.03), (0.03, 0.01, 0.02), (0.03, 0.02, 0.01)]
    trials = [Trial(data_set="", random_value=r, om_values=[om], em_values=[0, em]) for r, om, em in values]
    result = summarise(request(biases=[0]), [StudyPart(index=0, training_rows=600, trials=trials)])
    small, large = (cell.om_at_least_as_good for cell in result.potential_outcomes.grid)
    assert (small.estimate, large.estimate) == (1, 0.4)
    assert (large.low, large.high) == pytest.approx(binomtest(2, 5).proportion_ci(method="wilson"))
    (column,) = result.potential_outcomes.break_even
    assert column.cases == {"depends_on_size": 2, "no_benefit": 1, "no_cost": 1, "neither": 1}
    assert column.ratio.median == pytest.approx(3)  # of 4 and 2
    assert "at least as well in 40% (α = 0) of them" in result.summary


def test_default_sizes_follow_the_smallest_data_set():
    result = study(request(biases=[0], training_rows=None, experiment_sizes=None), table(1, 300))
    assert result.potential_outcomes.experiment_sizes == [62, 125, 250]


@pytest.mark.parametrize(
    ("asked", "changes", "code", "named"),
    [
        (request({"features": ["y1"]}), {}, "column_reused", "treated_outcome"),
        (request({"treated_outcome": "Y0"}), {}, "column_reused", "different"),
        (request({"features": ["knd"]}), {}, "unknown_column", "`kind`"),
        (request(), {"z": 2}, "unknown_label", "`z`"),
        (request(), {"z": 0}, "too_few_rows", "rarer arm"),
        (request(), {"y1": np.nan}, "missing_values", "`y1`"),
        (request(), {"name": None}, "missing_values", "`name`"),
        (request(training_rows=1_500), {}, "too_few_rows", "set 0"),
        (request(experiment_sizes=[700]), {}, "too_few_rows", "700"),
    ],
)
def test_bad_input_is_refused_before_any_part_runs(asked, changes, code, named):
    with pytest.raises(InputError, match=named) as refusal:
        count_parts(asked, table().assign(**changes))
    assert refusal.value.code == code


def test_too_many_data_sets_are_refused():
    with pytest.raises(InputError, match="10,001 data sets"):
        count_parts(request(), table(10_001, 2))
