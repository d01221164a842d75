"""The likelihood under clusters, against generalized least squares with the covariance written out."""

import numpy as np
import pytest

from decision_audit.models.design import Design
from decision_audit.models.likelihood import Likelihood
from decision_audit.models.task import Task
from tests.engine.models.samples import Study, shoppers

STORES, ROWS = 300, 1_500


@pytest.mark.parametrize("by_store", [True, False])
def test_its_estimates_and_their_errors_are_those_of_generalized_least_squares(by_store):
    rng = np.random.default_rng(0)
    store = rng.integers(STORES, size=ROWS)
    study = Study(["a", "b"], shoppers(ROWS, 0).assign(cluster=store))
    sample, ones = study.experiment, np.ones(ROWS)
    contrast = (store if by_store else np.arange(ROWS)) % 2 - 0.5
    noise = rng.normal(size=ROWS) + 2 * rng.normal(size=STORES)[store]
    likelihood = Likelihood(Task(sample.x, ones, sample.unit, noise + contrast, contrast), noise, [ones], 0)
    design = Design(study.learner.basis, sample.x, [0], ones, most_shapes=2)
    gram = likelihood.gram(design, ones[None], ones)
    found = np.linalg.solve(gram, design.moment(ones[None], ones, likelihood.score(0)))

    columns = contrast * np.vstack([ones, design.shapes])
    weighted = columns @ np.linalg.inv(np.eye(ROWS) + 4 * (store[:, None] == store))
    covariance = np.linalg.inv(weighted @ columns.T)
    errors = np.sqrt(np.diag(covariance))
    assert np.all(np.abs(found - covariance @ weighted @ (noise + contrast)) < errors / 10)
    assert np.sqrt(np.diag(np.linalg.inv(gram))) == pytest.approx(errors, rel=0.12)
