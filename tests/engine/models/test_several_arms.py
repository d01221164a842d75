import numpy as np
import pytest

from tests.engine.models.samples import Study, error, shoppers, with_noise


def offers(rows, seed, effects, arms):
    """`effects` gives (rows, treated arms). Returns the table and those."""
    table = shoppers(rows, seed, arms=arms)
    true = effects(table)
    return with_noise(table, true[np.arange(rows), table.t - 1], seed), true


def test_arms_that_are_alike_share_their_rows():
    def alike(table):
        return np.tile(0.4 * np.tanh(table.b.to_numpy())[:, None], 8)

    (table, _), (people, true) = offers(9_000, 0, alike, 9), offers(2_000, 9, alike, 9)
    study = Study(list("abcd"), table)
    found = study.effects(study.models()["em"], people)
    assert error(found, true) < 0.1
    assert found.std(axis=1).mean() < 0.02  # one arm's mean alone errs by 0.03


def test_arms_that_work_on_different_people_are_told_apart():
    def apart(table):
        return 0.5 * np.tanh(table[list("bcd")].to_numpy())

    (table, _), (people, true) = offers(8_000, 0, apart, 4), offers(2_000, 9, apart, 4)
    study = Study(list("abcd"), table)
    assert error(study.effects(study.models()["em"], people), true) < 0.12


def test_an_interaction_is_credited_to_the_one_arm_that_has_it():
    def apart(table):
        return np.outer(np.tanh(table.b) * np.tanh(table.c), [0.8, 0, 0])

    (table, _), (people, true) = offers(12_000, 0, apart, 4), offers(2_000, 9, apart, 4)
    study = Study(list("abcd"), table)
    found = study.effects(study.models()["em"], people)
    assert error(found[:, 0] - found[:, 1], true[:, 0]) < true[:, 0].std() / 2


def test_an_arm_that_the_log_lacks_borrows_the_common_effect():
    def alike(table):
        return np.tile(np.tanh(table.b.to_numpy())[:, None], 3)

    (log, _), (trial, _), (people, true) = (offers(rows, rows, alike, 4) for rows in (12_000, 400, 2_000))
    study = Study(list("abcd"), trial, log.query("t != 2"))
    fitted = study.fit_log()
    assert not fitted.propensity[:, 2].any()
    assert fitted.propensity.sum(axis=1) == pytest.approx(1)
    assert error(study.effects(fitted.model, people)[:, 1], true[:, 1]) < 0.1


def test_a_log_that_gave_each_arm_to_other_people_is_adjusted():
    table = shoppers(15_000, 0, arms=3)
    strong = np.random.default_rng(1).logistic(size=len(table)) < 1.5 * table.a
    table["t"] = (table.t > 0) * (1 + strong)
    study = Study(list("abcd"), log=with_noise(table, 0.3 * table.t))
    assert study.effects(study.fit_log().model, table).mean(axis=0) == pytest.approx([0.3, 0.6], abs=0.07)


def test_without_features_the_model_is_each_arms_mean_within_periods():
    table = shoppers(3_000, 0, arms=3).assign(period=np.arange(3_000) // 1_000)
    table = table[(table.period > 0) | (table.t != 2) | (table.b > 1)]  # the mix of arms changes
    study = Study([], table.assign(y=10.0 * table.period + np.array([0, 1, 3])[table.t]))
    fitted = study.fit_experiment()
    assert study.effects(fitted.models["em"], table[:1])[0] == pytest.approx([1, 3])
    assert fitted.expected[:, :, 0] == pytest.approx(10 * table.period.to_numpy()[:, None] + [0, 1, 3], abs=1e-9)
