import numpy as np
import pytest
from scipy.stats import norm

from tests.engine.worlds import candidate, experiment, judge_scores, run


def constant(effect):
    return lambda table: effect


@pytest.mark.parametrize(
    ("effect", "policy", "deploy"),
    [
        (0.5, {"kind": "top_fraction", "fraction": 0.3}, "random"),
        (0.5, {"kind": "threshold", "threshold": 0.1}, "everyone"),
        (0.5, {"kind": "profit", "value": 1, "cost": 2}, "nobody"),
        (0.5, {"kind": "profit", "value": 10, "cost": 1, "max_fraction": 0.2}, "random"),
        (-0.5, {"kind": "top_fraction", "fraction": 0.3}, "nobody"),
    ],
)
def test_where_targeting_does_not_help_a_plain_rule_is_advised(effect, policy, deploy):
    log = experiment(6_000, 1, effect=lambda table: effect + table.a / 2)  # a pattern that is not real
    assert run(experiment(4_000, 0, constant(effect)), log, policy=policy).result.verdict.deploy == deploy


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
