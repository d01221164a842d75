"""No fit sees the rows that it is judged on, and nothing but the data moves it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from decision_audit.fitting.experiment import FOLDS, fit_experiment
from decision_audit.fitting.log import fit_log
from tests.engine.models.samples import Study, shoppers, with_noise

FEATURES = ["a", "b", "c", "store"]


def scrambled(sample, rows):
    outcomes = sample.outcomes.copy()
    outcomes[rows] = outcomes[rows][::-1]
    return replace(sample, outcomes=outcomes)


def varied(rows, seed, arms=2):
    return shoppers(rows, seed, arms=arms, lift=lambda table: 2.0 * (table.b > 0) * (table.c > 0))


@pytest.mark.parametrize(("arms", "outcome"), [(2, "y"), (3, "spend")])
def test_a_folds_outcomes_change_nothing_that_is_predicted_for_it(arms, outcome):
    study = Study(FEATURES, varied(2_000, 0, arms), varied(3_000, 1, arms), outcomes=[outcome])
    learner, log, rows = study.learner, study.fit_log(), study.experiment.folds(FOLDS) == 1
    first, second = (
        fit_experiment(each, learner, log) for each in (study.experiment, scrambled(study.experiment, rows))
    )
    for name in ("combined", "em"):
        assert (first.held_out[name].levels[rows] == second.held_out[name].levels[rows]).all()
        assert (first.held_out[name].levels[~rows] != second.held_out[name].levels[~rows]).any()
    assert (first.expected[rows] == second.expected[rows]).all()


def test_someone_in_both_sources_is_judged_by_an_om_that_never_saw_them():
    table = varied(3_000, 0)
    study = Study(FEATURES, table, table)
    fold = study.log.folds(3)
    trial = study.experiment = replace(study.experiment, log_fold=fold)
    learner, rows = study.learner, fold == 1
    logs = [fit_log(each, learner) for each in (study.log, scrambled(study.log, rows))]
    first, second = (fit_experiment(trial, learner, log).held_out["om"].levels for log in logs)
    assert (first[rows] == second[rows]).all()
    assert first == pytest.approx(logs[0].held_out.levels)


def test_with_no_effect_the_cross_validated_value_averages_zero():
    scores = []
    for seed in range(25):
        study = Study(["a", "b"], shoppers(300, seed, lift=lambda table: 0))
        fitted, sample = study.fit_experiment(), study.experiment
        levels, expected = fitted.held_out["em"].levels[:, :, 0], fitted.expected[:, :, 0]
        residual = sample.outcome - expected[np.arange(300), sample.arm]
        gain = expected[:, 1] - expected[:, 0] + residual * np.where(sample.arm, 1, -1) / sample.arm_shares[sample.arm]
        scores.append(np.mean(gain * (levels[:, 1] > levels[:, 0])))
    assert abs(np.mean(scores)) < 2.5 * np.std(scores) / np.sqrt(len(scores))


def predicted(table, features=FEATURES, **options):
    study = Study(features, table, **options)
    return study.effects(study.models()["em"], table)[:, 0]


@pytest.mark.parametrize("outcome", ["y", "spend", "number"])
@pytest.mark.parametrize("factor", [1e-6, -250])
def test_the_units_of_the_outcome_do_not_matter(outcome, factor):
    table = varied(2_000, 0).assign(number=lambda rows: rows.y + rows.d)
    plain, rescaled = (predicted(table.assign(y=each * table[outcome])) / each for each in (1, factor))
    assert rescaled == pytest.approx(plain, abs=1e-4 * plain.std())


def test_units_of_features_and_spellings_of_labels_do_not_matter():
    table = varied(2_000, 0)
    changed = table.assign(a=1e9 * table.a, b=table.b / 1e4 + 3, store=table.store.str[::-1])
    assert predicted(changed) == pytest.approx(predicted(table), abs=1e-6)


def test_copies_of_a_person_make_the_model_no_surer():
    spreads = []
    for seed in range(4):
        table = with_noise(shoppers(1_000, seed), 0.2).assign(cluster=range(1_000))
        spreads.append([predicted(pd.concat([table] * copies)).std() for copies in (1, 8)])
    once, copied = np.mean(spreads, axis=0)
    assert copied < 1.25 * once


@pytest.mark.parametrize("learner", ["auto", "forest"])
def test_an_outcome_that_the_arm_settles_gives_a_constant_effect(learner):
    table = shoppers(500, 0).assign(y=lambda rows: 3.0 * rows.t)
    assert predicted(table, learner=learner) == pytest.approx(3, abs=1e-12)


@pytest.mark.parametrize("learner", ["auto", "forest"])
@pytest.mark.parametrize("rows", [30, 400])
def test_constant_and_empty_features_and_lone_events_break_nothing(learner, rows):
    table = shoppers(rows, 0, arms=3).assign(c=7.0, d=np.nan, store="one", rare=lambda rows: 1 * (rows.index == 3))
    for features in (["a", "c", "d", "store"], ["c", "d"]):
        study = Study(features, table, table, outcomes=["rare", "spend"], learner=learner, forest={"trees": 2})
        fitted = study.fit_experiment()
        assert all(np.isfinite(each.levels).all() for each in fitted.held_out.values())
        assert np.isfinite(fitted.expected).all()
