"""Bayesian linear regression that learns how large each group of coefficients tends to be."""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask

STEPS = 12
# How many observations' worth of trust goes to a group's expected variance, and to the pooled groups' total.
GROUP_TRUST, POOL_TRUST = 3.0, 2.0


@dataclass(frozen=True)
class Prior:
    """The coefficients are `directions` times independent normals, whose variances are shared by group."""

    directions: Floats  # (coefficients, normals)
    group: Integers  # per normal
    variance: Floats  # per group: what is expected before the data
    pooled: Mask  # per group: whether it grows and shrinks with the other pooled groups


def posterior(prior: Prior, gram: Floats, moment: Floats) -> tuple[Floats, Floats]:
    """The coefficients' mean and a square root of their covariance, from XᵀWX and XᵀWy at unit noise.

    The variances climb the marginal likelihood by MacKay's updates, held back by the prior, so a group
    that the data do not support is shrunk away and a strong one is left alone.
    """
    gram, moment = prior.directions.T @ gram @ prior.directions, prior.directions.T @ moment
    variance = prior.variance
    growth = np.ones(len(variance))
    for _ in range(STEPS):
        spread = np.sqrt(variance[prior.group])
        covariance = np.linalg.inv(gram * np.outer(spread, spread) + np.eye(len(spread)))
        standard = covariance @ (spread * moment)
        size = np.bincount(prior.group, standard**2, len(variance))
        determined = np.bincount(prior.group, 1 - np.diag(covariance), len(variance))
        pooled_size, pooled_count = (size * growth)[prior.pooled].sum(), determined[prior.pooled].sum()
        growth[prior.pooled] = (pooled_size + POOL_TRUST) / (pooled_count + POOL_TRUST)
        variance = (size * variance + GROUP_TRUST * growth * prior.variance) / (determined + GROUP_TRUST)
    scaled = prior.directions * spread
    values, vectors = np.linalg.eigh(covariance)
    return scaled @ standard, scaled @ vectors * np.sqrt(values.clip(0))
