"""Bayesian linear regression that learns how large each group of coefficients tends to be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from decision_audit.arrays import Floats, Integers
from decision_audit.models import tuning


@dataclass(frozen=True)
class Prior:
    """The coefficients are `directions` times independent normals, whose variances are shared by group."""

    directions: Floats  # (coefficients, normals)
    group: Integers  # per normal
    variance: Floats  # per group: what is expected before the data
    pooled: Integers  # per group: the pool whose groups grow and shrink together, or 0 for none
    kept: float = 1.0  # the pooled groups, as a share of those that they were picked from


def log_factor(moved: Floats, information: Floats, variance: Floats | float) -> Floats:
    """The log Bayes factor of one normal coefficient against none, from its Σ score and Σ precision."""
    return (moved**2 / (information + 1 / variance) - np.log1p(information * variance)) / 2


def joined(priors: Sequence[Prior]) -> Prior:
    """Of the sum of independent sets of coefficients."""
    firsts = np.cumsum([0, *(len(prior.variance) for prior in priors)])
    return Prior(
        np.hstack([prior.directions for prior in priors]),
        np.concatenate([prior.group + first for prior, first in zip(priors, firsts, strict=False)]),
        np.concatenate([prior.variance for prior in priors]),
        np.concatenate([prior.pooled for prior in priors]),
        priors[0].kept,
    )


class Posterior:
    """The variances climb the marginal likelihood by MacKay's updates, held back by the prior.

    So a group that the data do not support is shrunk away, and a strong one is left alone.
    """

    def __init__(self, prior: Prior) -> None:
        self.prior, self.pool = prior, prior.pooled.astype(int)
        self.trust = np.where(self.pool, tuning.GROUP_TRUST, tuning.SLOPE_TRUST)
        self.relative = np.ones(len(prior.variance))  # each group's variance over what was expected
        self.growth = np.ones(self.pool.max() + 1)  # of each pool as a whole

    def update(self, gram: Floats, moment: Floats, steps: int | None = None) -> Floats:
        """From XᵀWX and XᵀWy at unit noise to the coefficients' means. A later call carries on from this one."""
        prior = self.prior
        across = csr_array(prior.directions.T)
        gram, moment = across @ (across @ gram).T, across @ moment
        for _ in range(steps or tuning.STEPS):
            self.solution = _Solution(prior, prior.variance * self.relative, gram, moment)
            self.evidence = self.solution.evidence + self._log_prior()
            self._learn_variances(self.solution.size, self.solution.determined)
        return self.solution.mean

    def _learn_variances(self, size: Floats, determined: Floats) -> None:
        pool_size, pool_count = np.bincount(self.pool, size), np.bincount(self.pool, determined)
        if (kept := self.prior.kept) < 1:
            # The groups were picked for looking large. Those passed over count too, at the size of noise so ranked.
            passed_over = np.median(determined[self.pool > 0]) * np.bincount(self.pool) / kept
            pool_size += passed_over * (1 - kept + kept * np.log(kept))
            pool_count += passed_over * (1 - kept)
        pool_size *= self.growth
        self.growth[1:] = ((pool_size + tuning.POOL_TRUST) / (pool_count + tuning.POOL_TRUST))[1:]
        self.relative = (size * self.relative + self.trust * self.growth[self.pool]) / (determined + self.trust)

    def _log_prior(self) -> float:
        """Of the variances' logarithms. Without it, a form that needs unlikely variances would look as good."""
        groups, pools = (
            np.log(ratio) + 1 / ratio - 1 for ratio in (self.relative / self.growth[self.pool], self.growth)
        )
        return -float(self.trust @ groups + tuning.POOL_TRUST * pools.sum()) / 2


class _Solution:
    """At given variances. It works on the standard normals, whose precision is I + S·XᵀWX·S."""

    def __init__(self, prior: Prior, variance: Floats, gram: Floats, moment: Floats) -> None:
        self.prior, self.sd = prior, np.sqrt(variance[prior.group])
        precision = gram * self.sd * self.sd[:, None]
        diagonal = np.einsum("ii->i", precision)
        diagonal += 1 + 1e-10 * diagonal  # the last term outweighs rounding where the data are all but exact
        factor, _ = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)
        self.inverse_factor, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        whitened = self.inverse_factor @ (self.sd * moment)
        self.standard = whitened @ self.inverse_factor
        self.evidence = float(whitened @ whitened / 2 + np.log(np.diag(self.inverse_factor)).sum())
        left = np.einsum("ij,ij->j", self.inverse_factor, self.inverse_factor)
        self.size = np.bincount(prior.group, self.standard**2, len(variance))
        self.determined = np.bincount(prior.group, 1 - left, len(variance))

    @property
    def mean(self) -> Floats:
        return self.prior.directions @ (self.sd * self.standard)


def posterior(prior: Prior, gram: Floats, moment: Floats) -> tuple[Floats, Floats]:
    """The coefficients' mean and a square root of their covariance, from XᵀWX and XᵀWy at unit noise."""
    fitted = Posterior(prior)
    fitted.update(gram, moment, 2 * tuning.STEPS)
    solution = fitted.solution
    return solution.mean, (prior.directions * solution.sd) @ solution.inverse_factor.T
