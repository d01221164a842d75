import numpy as np
import pytest

from tests.engine.worlds import experiment, run


def errors(log, trial, effect):
    finished, fresh = run(trial, log), experiment(5_000, 9, effect)
    return {
        name: np.sqrt(np.mean((finished.score(fresh, candidate=name).score - fresh.effect) ** 2))
        for name in ("om", "em", "combined")
    }


def smooth(table):
    return 0.2 + 0.4 * np.tanh(table.a)


def test_it_stays_close_to_a_clean_log():
    runs = [errors(experiment(30_000, s, smooth), experiment(1_000, 5 + s, smooth), smooth) for s in range(4)]
    combined, em = (np.mean([each[name] for each in runs]) for name in ("combined", "em"))
    assert combined < 0.7 * em
    assert combined < 0.1  # the experiment measures the level alone to within 0.063


def test_it_removes_a_constant_bias():
    log = experiment(30_000, 0, lambda table: smooth(table) + 2)
    found = errors(log, experiment(2_000, 1, smooth), smooth)
    assert found["om"] > 1.9
    assert found["combined"] < min(0.1, found["em"])


@pytest.mark.parametrize("shown", [lambda table: -smooth(table), lambda table: table.b], ids=["reversed", "foreign"])
def test_it_follows_the_experiment_when_the_log_misleads(shown):
    found = errors(experiment(30_000, 0, shown), experiment(6_000, 1, smooth), smooth)
    assert found["combined"] < min(1.3 * found["em"], found["om"] / 4)


def test_a_large_experiment_teaches_it_an_interaction_that_the_log_hides():
    def crossed(table):
        return 2.0 * (table.a > 0) * (table.b > 0)

    found = errors(experiment(5_000, 0, lambda table: 0.5), experiment(15_000, 1, crossed), crossed)
    assert found["combined"] < 1.2 * found["em"] < 0.3
