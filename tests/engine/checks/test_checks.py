import numpy as np
import pytest
from scipy.special import expit

from decision_audit import audit
from decision_audit.simulate import simulate
from tests.engine.worlds import codes, experiment, holds, judge_scores, run


def finding(finished, code):
    return next(each for each in finished.result.checks if each.code == code)


def test_a_contradicted_share_is_found_replaced_and_unsettles_the_verdict():
    table = experiment(10_000).assign(t=(np.arange(10_000) < 5_200) * 1)
    table["y"] = table.b + table.t * table.effect
    finished = judge_scores(table, "a", source={"treatment_probability": 0.5})
    assert "p = 6e-05" in finding(finished, "sample_ratio_mismatch").message
    assert (finished.result.verdict.evidence, judge_scores(table, "a").result.verdict.evidence) == ("leaning", "clear")
    far_off = judge_scores(table, "a", source={"treatment_probability": 0.1})
    assert holds(far_off.result.average_effect.experimental, 0.5)


@pytest.mark.parametrize(
    "chance",
    [lambda table: expit(table.b / 2), lambda table: 0.3 + 0.4 * ((table.a > 0.3) == (table.b > -0.3))],
    ids=["one feature", "an interaction"],
)
def test_an_experiment_that_was_not_random_gives_no_verdict(chance):
    finished = run(experiment(4_000, chance=chance))
    assert finding(finished, "assignment_predictable").severity == "critical"
    assert finished.result.verdict.deploy is None


def test_assignment_by_the_audited_score_gives_no_verdict():
    finished = judge_scores(experiment(chance=lambda table: expit(table.a)), "a")
    assert "`a`" in finding(finished, "assignment_predictable").message


@pytest.mark.parametrize("source", ["experimental", "observational"])
def test_a_feature_that_only_the_treated_have_is_a_leak(source):
    table = experiment(10_000, chance=0.85).assign(shown=lambda table: table.t * (table.index % 25 == 0))
    finished = run(**{source: table}, columns={"features": ["a", "b", "shown"]})
    assert "`shown`" in finding(finished, "treatment_leak").message
    assert finished.result.verdict.deploy is None


def test_a_copy_of_the_outcome_is_a_leak_and_a_good_predictor_is_not():
    table = experiment(effect=lambda table: 0.1, noise=0.2)
    assert not codes(run(table))
    bought = table.assign(y=table.y > 1, revenue=(table.y > 1) * np.exp(table.a))
    finished = run(bought, columns={"features": ["a", "revenue"]})
    assert "`revenue`" in finding(finished, "outcome_leak").message
    assert finished.result.verdict.deploy is None


def test_a_log_without_overlap_decides_nothing_but_does_not_stop_an_experiment():
    log = experiment(5_000, 1, chance=lambda table: 1.0 * (table.b > 0))
    alone, with_experiment = run(observational=log), run(experiment(), log)
    assert (finding(alone, "no_overlap").severity, alone.result.verdict.deploy) == ("critical", None)
    assert finding(with_experiment, "no_overlap").severity == "warning"
    assert with_experiment.result.verdict.evidence == "clear"


@pytest.mark.parametrize("spoil", [lambda log: log.assign(t=1), lambda log: log.assign(y=0), lambda log: log[:20]])
def test_an_unusable_log_is_set_aside(spoil):
    finished = run(experiment(500), spoil(experiment(500, 1)))
    assert "log_unusable" in codes(finished)
    assert finished.result.verdict.deploy == "em"


def test_other_people_in_the_log_or_in_a_scored_table_are_noticed():
    table, shifted = experiment(), experiment(seed=1).assign(b=lambda table: table.b + 1)
    finished = run(table, shifted)
    assert "differ in `b`." in finding(finished, "populations_differ").message
    assert [each.code for each in finished.scorer.score(shifted).summary.checks] == ["scored_population_differs"]
    assert not finished.scorer.score(experiment(40, 2)).summary.checks


@pytest.mark.parametrize(("events", "severity"), [(6, "critical"), (24, "warning")])
def test_few_events(events, severity):
    finished = run(experiment().assign(y=lambda table: table.index < events))
    assert finding(finished, "few_events").severity == severity
    assert finished.result.verdict.evidence != "clear"


def test_a_few_huge_rows_unsettle_the_verdict():
    table = experiment(4_000)
    table.loc[table.index[table.t == 1][:2], "y"] = 150
    finished = run(table)
    assert "few_rows_decide" in codes(finished)
    assert finished.result.verdict.evidence == "leaning"


def test_clean_data_raises_no_alarm():
    for seed in range(8):
        world = simulate(3_000, 1_000, 10, binary=seed % 2 == 0, treatment_probability=0.3 + seed / 16, seed=seed)
        request = world.request(experimental={"treatment_probability": 0.3 + seed / 16}, population_size=None)
        assert not audit(request, world.observational, world.experimental).result.checks
