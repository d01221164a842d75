"""Each shape of effect that the default learner is built for, against the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from decision_audit.models.boosting import boost_what_is_left
from decision_audit.models.jumps import jump
from decision_audit.models.leftover import Leftover
from decision_audit.models.outliers import tamed
from decision_audit.models.task import Task
from tests.engine.models.samples import Study, error, shoppers, with_noise

NUMBERS = list("abcd")


def em(table, people, features=NUMBERS, **options):
    study = Study(features, table, **options)
    return study.effects(study.models()["em"], people).squeeze()


def test_lift_that_multiplies_is_ranked_by_the_baseline():
    people = shoppers(3_000, 9, rate=0.03)
    found = em(shoppers(20_000, 0, rate=0.03), people)
    assert np.corrcoef(found, people.effect)[0, 1] > 0.95
    assert np.polyfit(found, people.effect, 1)[0] == pytest.approx(1, abs=0.35)


def test_sure_things_overrule_the_baseline():
    def lift(table):
        return 1.5 * expit(-3 * table.a - 2)

    people = shoppers(3_000, 9, rate=0.4, lift=lift)
    found = em(shoppers(15_000, 0, rate=0.4, lift=lift), people)
    assert found[people.a > 0.5].mean() < found[people.a < -0.5].mean() / 4


def test_a_segment_of_three_conditions_is_found_with_its_edges():
    def table(rows, seed):
        drawn = shoppers(rows, seed)
        return with_noise(drawn, 1.0 * ((drawn.b > 0.2) & (drawn.c < 0) & (drawn.d > -0.3)))

    people = table(3_000, 9)
    assert np.mean((em(table(6_000, 0), people) > 0.5) == people.effect) > 0.97


def test_a_jump_beside_a_curve_keeps_its_edge():
    def table(rows, seed):
        drawn = shoppers(rows, seed)
        return with_noise(drawn, np.tanh(drawn.c) + 0.8 * (drawn.b > 0.25))

    people = table(3_000, 9).assign(c=0.0)
    below, above = (em(table(12_000, 0), people.assign(b=b)).mean() for b in (0.1, 0.4))
    assert above - below == pytest.approx(0.8, abs=0.2)


def test_a_number_that_varies_only_in_the_log_gets_no_jump():
    study = Study(NUMBERS, shoppers(128, 0).assign(c=0.3), shoppers(500, 1))
    left = Leftover.of(study.experiment.x, np.ones(128), np.full(128, 1e5), np.ones(128))
    assert jump(left, study.learner.basis, 2, np.linspace(-1, 1, 256)) is None


def test_two_features_that_show_nothing_alone_are_found_together():
    def table(rows, seed):
        drawn = shoppers(rows, seed)
        return with_noise(drawn, 0.4 * np.tanh(drawn.b) * np.tanh(drawn.c))

    people = table(3_000, 9)
    assert error(em(table(8_000, 0), people), people.effect) < people.effect.std() / 2


def test_where_stores_were_randomized_their_customers_are_still_told_apart():
    def table(rows, seed):
        drawn, rng = shoppers(rows, seed), np.random.default_rng([seed, 1])
        store = rng.integers(40, size=rows)
        drawn = with_noise(drawn.assign(cluster=store, t=store % 2), 0.2 * np.tanh(drawn.b), seed)
        return drawn.assign(y=drawn.y + 0.5 * rng.normal(size=40)[store])

    people = table(3_000, 9)
    misses = [(em(table(8_000, seed), people) - people.effect).std() for seed in range(4)]
    assert np.mean(misses) < people.effect.std() / 2


@pytest.mark.parametrize("repeated", ["five buyers", "everyone, ten times"])
def test_repeated_rows_tell_what_one_of_each_does(repeated):
    table, people = shoppers(3_000, 0, lift=lambda table: 0.3 + 0.6 * table.b), shoppers(2_000, 9)
    table["cluster"] = table.index
    again = pd.concat([table, table[table.y == 1][:5]] if repeated == "five buyers" else [table] * 10)
    once = em(table, people)
    assert error(em(again, people), once) < once.std() / 2


def test_the_average_effect_counts_people_and_not_stores():
    rng = np.random.default_rng(0)
    store = np.r_[np.repeat(np.arange(60), 120), np.repeat(np.arange(60, 360), 6)]
    table = with_noise(shoppers(len(store), 0).assign(cluster=store, t=store % 2), 1.0 * (store < 60))
    table["y"] += 0.4 * rng.normal(size=360)[store]
    assert em(table, table).mean() == pytest.approx(0.8, abs=0.2)  # the stores' own mean is 0.17


def test_a_count_with_two_events_is_fitted():
    table = shoppers(1_000, 0).assign(y=np.r_[1, 2, np.zeros(998)], cluster=np.r_[0, 0, 2:1_000])
    assert np.abs(em(table, table)).max() < 0.1


def test_noise_among_big_spenders_does_not_pass_for_an_effect():
    def table(rows, seed):
        drawn = shoppers(rows, seed)
        return drawn.assign(spend=drawn.spend * np.exp(0.3 * drawn.c), effect=drawn.effect * np.exp(0.9 * drawn.c))

    people = table(3_000, 9)
    found = [em(table(5_000, seed), people, outcomes=["spend"]) for seed in range(8)]
    assert np.mean([np.corrcoef(each, people.effect)[0, 1] for each in found]) > 0.8


def test_trees_take_up_what_curves_and_segments_cannot():
    def table(rows, seed):
        drawn = shoppers(rows, seed)
        return with_noise(drawn, 3 * np.sin(2 * drawn.b + 2 * drawn.c))

    people = table(3_000, 9)
    assert error(em(table(20_000, 0), people), people.effect) < people.effect.std() / 2


def test_trees_are_not_kept_for_a_few_extreme_outcomes():
    features, rng = Study(NUMBERS, shoppers(100, 0)).features, np.random.default_rng(0)
    x, contrast = rng.integers(50, size=(3_000, 4), dtype=np.uint8), np.arange(3_000) % 2 - 0.5
    response = rng.normal(size=3_000)
    x[:9], response[:9] = 0, 60 * contrast[:9]  # three of them in each fold
    assert boost_what_is_left(Task(x, np.ones(3_000), np.arange(3_000), response, contrast), features, range(4)) is None


@pytest.mark.parametrize("outcome", ["y", "spend"])
def test_one_mistyped_outcome_hardly_moves_the_model(outcome):
    table, people = shoppers(6_000, 0), shoppers(3_000, 9)
    table = with_noise(table, 0.5 * np.tanh(table.b))
    typo = table.copy()
    typo.loc[table.spend.ne(0).idxmax(), outcome] = 1e6
    clean, found = (em(each, people, outcomes=[outcome]) for each in (table, typo))
    assert error(found, clean) < clean.std() / 2


def test_only_an_outcome_that_dwarfs_the_rest_is_clipped():
    spend = np.random.default_rng(0).lognormal(3, 1, 20_000)
    assert tamed(spend) is spend
    # Around the median of 0.5 the other squares sum to 25.25. The bound's square is a fifth of the total.
    assert tamed(np.r_[[-1.0, 1] * 10, 0, 50])[-1] == pytest.approx(0.5 + np.sqrt(25.25 / 4))


def test_hundreds_of_levels_are_pooled_in_part():
    by_store = np.random.default_rng(5).normal(size=400)

    def table(rows, seed):
        drawn = shoppers(rows, seed, stores=400)
        return with_noise(drawn, 0.5 * by_store[drawn.store.str[6:].astype(int)])

    people = table(3_000, 9)
    # With 40 rows a store, its own difference in means errs by 0.32, and the best pooling by 0.27.
    assert error(em(table(16_000, 0), people, ["a", "store"]), people.effect) < 0.295


def test_revenue_follows_the_big_spenders():
    people = shoppers(3_000, 9)
    true = people.effect * np.exp(3 + 0.6 * people.c + 0.32)
    found = em(shoppers(10_000, 0), people, outcomes=["spend"])
    assert np.corrcoef(found, true)[0, 1] > 0.9
    assert found.mean() == pytest.approx(true.mean(), rel=0.3)


def test_with_nothing_to_learn_the_effect_is_nearly_constant():
    people = shoppers(2_000, 9)
    spreads = [em(with_noise(shoppers(3_000, seed), 0.2), people).std() for seed in range(5)]
    assert np.mean(spreads) < 0.05  # the average effect itself errs by 0.037, and a line on each feature by 0.073


def test_one_telling_feature_is_found_among_two_hundred():
    def table(rows, seed):
        drawn = shoppers(rows, seed)
        idle = pd.DataFrame(np.random.default_rng([seed, 1]).normal(size=(rows, 200))).add_prefix("n")
        return with_noise(drawn, np.tanh(drawn.b)).join(idle)

    people = table(1_000, 9)
    assert error(em(table(3_000, 0), people, [*people.filter(regex=r"^n\d"), *NUMBERS]), people.effect) < 0.2


def test_chances_stay_between_zero_and_one():
    study = Study(NUMBERS, shoppers(600, 0, arms=3, rate=0.02, lift=lambda table: 4 * table.b))
    levels = study.models()["em"].predict(study.encode(shoppers(5_000, 9)))
    assert 0 <= levels.min() < levels.max() <= 1


def test_a_flag_too_rare_for_a_subsample_is_not_blown_up():
    table = shoppers(120_000, 0).assign(d=lambda rows: 1.0 * (rows.index < 12))
    table = with_noise(table, 0.2 + 5 * table.d)
    assert np.abs(em(table, table[:12], ["a", "d"]) - 5.2).max() < 5


def test_a_rare_outcome_that_is_common_among_a_few_keeps_a_sound_baseline():
    table = shoppers(3_000, 0, chance=lambda table: 0.85)
    keen = table.a > 1.9
    table = table.assign(a=table.a.where(keen, 0), b=table.b.where(keen, 0), chance=np.where(keen, 0.6, 0.005))
    study = Study(NUMBERS, table.assign(y=1 * (np.random.default_rng(1).random(3_000) < table.chance)))
    levels = study.models()["em"].predict(study.encode(table))[:, 1, 0]
    assert error(levels[keen], table.chance[keen]) < 0.2
    assert levels[~keen].max() < 0.05
