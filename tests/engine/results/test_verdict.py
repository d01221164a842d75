import numpy as np
import pytest
from scipy.stats import norm

from decision_audit import audit
from tests.engine.worlds import TOP_30, candidate, codes, experiment, holds, judge_scores, run, said


def constant(effect):
    return lambda table: effect


@pytest.mark.parametrize(
    ("effect", "policy", "deploy"),
    [
        (0.5, {"kind": "threshold", "threshold": 0.1}, "everyone"),
        (0.5, {"kind": "profit", "value": 1, "cost": 2}, "nobody"),
        (-0.5, {"kind": "top_fraction", "fraction": 0.3}, "nobody"),
    ],
)
def test_where_targeting_does_not_help_a_plain_rule_is_advised(effect, policy, deploy):
    log = experiment(6_000, 1, effect=lambda table: effect + table.a / 2)  # a pattern that is not real
    assert run(experiment(4_000, 0, constant(effect)), log, policy=policy).result.verdict.deploy == deploy


def test_under_a_quota_a_model_that_found_nothing_is_never_clear():
    log = experiment(6_000, 1, effect=lambda table: 0.5 + table.a / 2)
    verdict = run(experiment(4_000, 0, constant(0.5)), log).result.verdict
    assert verdict.evidence == "leaning"
    assert holds(verdict.value, 0.15)


def test_the_luckiest_of_many_useless_scores_is_rarely_deployed():
    def deployed(seed):
        noise = np.random.default_rng(100 + seed).normal(size=(8, 600))
        table = experiment(600, seed, constant(1.0)).assign(**{f"s{index}": row for index, row in enumerate(noise)})
        return judge_scores(table, *(f"s{index}" for index in range(8))).result.verdict.deploy

    assert sum(deployed(seed) != "random" for seed in range(30)) <= 4


def test_a_tiny_experiment_does_not_overrule_a_sound_log():
    log = experiment(10_000, 99, effect=lambda table: 1 + table.a / 4)
    verdicts = [run(experiment(150, s, lambda table: 1 + table.a / 4), log).result.verdict for s in range(6)]
    assert sum(verdict.deploy == "combined" for verdict in verdicts) >= 5
    assert sum(verdict.evidence == "clear" for verdict in verdicts) <= 1


def test_chances_and_expected_loss_match_the_normal_formulas():
    finished = judge_scores(experiment(3_000, 3, lambda table: 2 + table.a / 15), "a")
    gap = next(each.difference for each in finished.result.comparisons if (each.a, each.b) == ("a", "random"))
    error = (gap.high - gap.low) / 2 / 1.96
    lead = gap.estimate / error * (1 if finished.result.verdict.deploy == "a" else -1)
    assert candidate(finished, "a").chance_best == pytest.approx(norm.cdf(gap.estimate / error), abs=0.02)
    assert finished.result.verdict.expected_loss == pytest.approx(
        error * (norm.pdf(lead) - lead * norm.sf(lead)), rel=0.2
    )


def test_a_log_alone_is_never_called_tested():
    result = run(observational=experiment(5_000, chance=0.8)).result
    assert (result.verdict.deploy, result.verdict.evidence, result.verdict.chance_best) == ("om", "untested", None)
    assert {each.basis for each in result.candidates} == {"model"}


@pytest.mark.parametrize("inputs", [{}, {"features": [], "scores": ["b"]}], ids=["our model", "a supplied score"])
def test_one_effect_for_all_is_still_aimed_at_valuable_people(inputs):
    table = experiment(4_000, 1, constant(1.0)).assign(worth=np.random.default_rng(5).lognormal(size=4_000))
    finished = run(table, columns=inputs, policy={"kind": "profit", "value": "worth", "cost": 1.6})
    assert np.mean(finished.score(table).treat == (table.worth > 1.6)) > 0.9


def test_a_score_that_is_right_only_at_its_very_top_is_deployed_for_that_top():
    table = experiment(10_000, 2, lambda table: 1.2 * (table.a > 2.05) + 0.2 * (table.a < 0))
    assert judge_scores(table, "a", policy={"kind": "top_fraction", "fraction": 0.02}).result.verdict.deploy == "a"


@pytest.mark.parametrize("columns", [{"features": ["a"]}, {"features": [], "scores": ["a"]}], ids=["feature", "score"])
def test_a_constant_input_is_named_and_cannot_win(columns):
    finished = run(experiment(1_000).assign(a=0.5), columns=columns)
    assert finished.result.verdict.deploy == "random"
    assert codes(finished) == {"constant_input"}
    assert candidate(finished, "em" if columns["features"] else "a").value.estimate > 0


@pytest.mark.parametrize(
    ("policy", "deploy"), [({"kind": "threshold", "threshold": 0}, "everyone"), (TOP_30, "random")]
)
def test_rounding_noise_is_no_gain(policy, deploy):
    table = experiment(1_000)
    assert run(table.assign(y=3.0 * table.t), policy=policy).result.verdict.deploy == deploy


def test_a_few_valuable_people_are_worth_a_model():
    table = experiment(6_000, 0, constant(1.0)).assign(worth=np.where(np.arange(6_000) % 400, 1, 2_000))
    finished = run(table, policy={"kind": "profit", "value": "worth", "cost": 100})
    assert finished.score(table).treat.equals(table.worth > 1)


@pytest.mark.parametrize(("rows", "evidence"), [(600, "leaning"), (12_000, "clear")])
def test_nobody_is_clear_only_where_a_segment_would_have_shown(rows, evidence):
    finished = run(experiment(rows, 1, constant(0.0)), policy={"kind": "threshold", "threshold": 0.3})
    assert candidate(finished, "everyone").value.high < 0
    assert said(finished) == ("nobody", evidence)


@pytest.mark.parametrize("seed", range(3))
def test_a_log_whose_effect_could_have_either_sign_says_so(seed):
    policy = {"kind": "threshold", "threshold": 0}
    verdict = run(observational=experiment(1_500, seed, constant(0.0)), policy=policy).result.verdict
    assert verdict.deploy is None
    assert "cannot tell" in verdict.summary


def test_a_deployed_score_is_said_to_be_assumed_fresh_and_gets_no_other_models_figures():
    result = run(experiment(4_000), columns={"features": ["b"], "scores": ["a"]}).result
    assert "assumes that `a` was not fitted on these rows" in result.verdict.summary
    assert (result.explanation.candidate, result.explanation.importance, result.explanation.segments) == ("a", [], [])


def test_the_promise_for_the_best_of_many_equal_scores_is_not_flattered():
    promised, measured = [], []
    for seed in range(25):
        table, noise = experiment(1_000, seed), np.random.default_rng(100 + seed).normal(size=(12, 1_000))
        scores = {f"s{index}": 0.3 * table.a + np.sqrt(0.91) * row for index, row in enumerate(noise)}
        finished = judge_scores(table.assign(**scores), *scores)
        promised.append(finished.result.verdict.value.estimate)
        measured.append(candidate(finished, finished.result.verdict.deploy).value.estimate)
    truth = 0.15 + 0.3 * norm.pdf(norm.ppf(0.7))
    assert np.mean(measured) > truth + 0.045
    assert np.mean(promised) == pytest.approx(truth, abs=0.02)


def test_scores_of_a_yes_or_no_outcome_stay_within_one():
    table = experiment(3_000)
    table["y"] = np.where(table.a > 0, table.t, 1 - table.t)
    scores = run(table).score(table).score
    assert 0.9 < scores.abs().max() <= 1


def test_a_model_that_only_picks_the_arm_is_said_to_treat_everyone():
    rng = np.random.default_rng(0)
    table = experiment(6_000).assign(offer=rng.choice(["none", "left", "right"], 6_000))
    gain = (table.offer != "none") * 3 + (table.offer == np.where(table.a > 0, "right", "left"))
    table = table.assign(sales=gain + rng.normal(size=6_000))
    columns = {"treatment": "offer", "control": "none", "outcome": "sales", "features": ["a", "b"]}
    headline = audit({"columns": columns}, experimental=table).result.verdict.headline
    assert headline.startswith("Treat everyone, with what the experiment's model picks for each: 5")
