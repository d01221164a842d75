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


def test_stores_chosen_by_their_score_give_no_verdict():
    rng, store = np.random.default_rng(0), np.arange(30_000) % 150
    size = rng.normal(size=150)
    table = experiment(30_000).assign(store=store, a=size[store], t=(rng.random(150) < expit(2 * size))[store])
    assert judge_scores(table, "a", columns={"cluster": "store"}).result.verdict.deploy is None


def test_a_score_that_is_the_outcome_gives_no_verdict():
    finished = judge_scores(experiment(effect=lambda table: 0.0).assign(score=lambda table: table.y), "score")
    assert finding(finished, "outcome_leak").severity == "critical"


def test_clicks_in_a_log_are_a_leak_but_opting_out_voids_nothing():
    log = experiment(5_000, chance=0.8)
    log = log.assign(clicks=log.t * (log.index % 4 == 0) * (log.index % 37))
    log = log.assign(opted_out=(1 - log.t) * (log.index % 9 == 0))
    clicks, opted_out = (run(observational=log, columns={"features": ["a", name]}) for name in ("clicks", "opted_out"))
    assert (clicks.result.verdict.deploy, opted_out.result.verdict.deploy) == (None, "om")


def test_a_lasting_subscription_does_not_void_the_audit():
    before = np.arange(5_000) % 2 == 0
    table = experiment(5_000).assign(before=before, y=before ^ (np.random.default_rng(1).random(5_000) < 0.015))
    assert run(table, columns={"features": ["a", "before"]}).result.verdict.deploy
