import json

import numpy as np
import pytest
from econml.grf import CausalForest

from decision_audit.data.features import Feature
from decision_audit.models.econml_forest import fit_econml
from decision_audit.models.forest import fit_forest
from decision_audit.models.shrinkage import Prior, posterior
from decision_audit.models.storage import models_from_data, models_to_data
from decision_audit.models.task import Task
from decision_audit.schema.request import ForestSettings
from tests.engine.worlds import experiment, run

FEATURES = [Feature(name=name, kind="number") for name in "ab"]


def task(effect, rows=4_000, bins=50, seed=0):
    rng = np.random.default_rng(seed)
    x, contrast = rng.integers(bins, size=(rows, 2)).astype(np.uint8), rng.integers(2, size=rows) - 0.5
    response = contrast * effect(x) + rng.normal(size=rows)
    return Task(x, np.ones(rows), rng.permutation(rows), response, contrast, np.zeros(rows))


def test_a_forest_leaf_is_the_ratio_of_residual_sums():
    data = task(lambda x: 2.0 * x[:, 0], bins=2)
    predicted = fit_forest(data, FEATURES, ForestSettings(trees=400, leaf_size=50), seed=0).predict(data.x)
    for side in (data.x[:, 0] == 0, data.x[:, 0] == 1):
        assert predicted[side].mean() == pytest.approx(data.take(side).average, abs=0.015)


def test_honest_leaves_fit_less_of_the_noise():
    data = task(lambda x: 1.0)

    def echo(honest):
        model = fit_forest(data, FEATURES, ForestSettings(leaf_size=20, honest=honest), seed=0)
        return np.cov(model.predict(data.x), data.target)[0, 1]

    assert echo(honest=True) < 0.7 * echo(honest=False)


@pytest.mark.parametrize("honest", [False, True])
def test_exported_trees_predict_as_econml_does(honest):
    data = task(lambda x: x[:, 0] / 25, rows=800)
    ours = fit_econml(data, FEATURES, ForestSettings(trees=8, leaf_size=10, honest=honest), seed=3)
    stored = models_from_data(json.loads(json.dumps(models_to_data({"em": ours}))))["em"]
    theirs = CausalForest(8, min_samples_leaf=10, honest=honest, inference=False, random_state=3)
    theirs.fit(data.x.astype(float), data.contrast, data.response)
    assert stored.predict(data.x) == pytest.approx(theirs.predict(data.x.astype(float)).ravel())


def test_shrinkage_keeps_a_strong_group_and_drops_an_idle_one():
    prior = Prior(np.eye(12), np.repeat([0, 1], 6), np.array([0.01, 0.01]), np.array([False, False]))
    observed = np.r_[np.full(6, 2.0), np.tile([0.1, -0.1], 3)]  # each with a standard error of 0.1
    mean, root = posterior(prior, 100 * np.eye(12), 100 * observed)
    assert mean[:6] == pytest.approx(observed[:6], rel=0.01)
    assert np.abs(mean[6:]).max() < 0.06
    assert np.diag(root @ root.T)[:6] == pytest.approx(0.01, rel=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        {"learner": "auto"},
        {"learner": "forest"},
        {"learner": "forest", "forest": {"honest": True, "trees": 30}},
        {"learner": "forest", "forest": {"centred": False, "trees": 30}},
        {"learner": "econml", "forest": {"trees": 6}},
    ],
    ids=str,
)
def test_every_learner_finds_an_effect_in_numbers_text_and_gaps(settings):
    def table(seed):
        rows = experiment(4_000, seed, effect=lambda table: 2.0 * (table.a > 0) + 2.0 * (table.b.abs() > 1))
        return rows.assign(a=np.where(rows.a > 0, "north", "south"), b=rows.b.where(rows.b.abs() <= 1))

    finished, fresh = run(table(0), table(1), **settings), table(2)
    for name in ("om", "em", "combined"):
        scores = finished.score(fresh, candidate=name).score
        assert np.sqrt(np.mean((scores - fresh.effect) ** 2)) < 0.5


def test_units_of_the_outcome_do_not_matter():
    table = experiment()
    plain, rescaled = (run(table.assign(y=y)).score(table).score for y in (table.y, 1e9 + 1e4 * table.y))
    assert np.corrcoef(plain, rescaled)[0, 1] > 0.999
    assert rescaled.mean() == pytest.approx(1e4 * plain.mean(), rel=0.01)


def test_one_telling_feature_is_found_among_a_hundred():
    table = experiment(3_000)
    noise = {f"n{index}": column for index, column in enumerate(np.random.default_rng(1).normal(size=(100, 3_000)))}
    table = table.join(type(table)(noise))
    importance = run(table, columns={"features": [*noise, "a", "b"]}).result.explanation.importance
    assert (importance[0].feature, importance[0].share > 0.9) == ("a", True)
