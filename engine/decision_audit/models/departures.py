"""How each treated arm departs from what the arms have in common.

    departure(x) = slope × common(x) + slope × the log's departure(x) + scale(x) × (shift + Σ curves(x))

The first term makes a ladder of offers: a stronger one does more of the same. All arms are fitted in one regression,
beside terms that they share, so a pattern is credited to one arm only where the others and the control lack it. They
learn together how large each term tends to be, so arms that look alike are pulled together.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from decision_audit.arrays import Floats, Integers
from decision_audit.models import tuning
from decision_audit.models.design import Design, Hint, by_promise
from decision_audit.models.details import fit_details
from decision_audit.models.forms import Beliefs, Effect
from decision_audit.models.leftover import Leftover
from decision_audit.models.nodes import Curves, Linear, Node, Product, weighted_sum
from decision_audit.models.residuals import Residuals
from decision_audit.models.shrinkage import Posterior, Prior, joined
from decision_audit.models.terms import Term

# The design's leading columns. The log's departures follow, one column for each arm, and then the shapes.
SHIFT, BASELINE, OM, LADDER, LOGGED = range(5)
PASSES = 2


def fit_departures(
    residuals: Residuals,
    common: Effect,
    beliefs: Beliefs,
    from_log: Term | None = None,
    hints: Sequence[Sequence[Hint]] = (),
) -> Node:
    """As wide as there are arms: zero for the control, for an arm with no rows, and about zero over the treated.

    `from_log` is as wide. `hints` has a list for each arm, which is empty where the log lacks the arm.
    """
    sample, task, scale = residuals.sample, residuals.task, common.scale.values
    arms = np.flatnonzero(sample.arm_shares[1:]) + 1
    if len(arms) < 2:
        return Linear(np.zeros(sample.arm_count))
    contrast = (sample.arm == arms[:, None]) - residuals.probability.T[arms]  # (treated arms, rows)
    error, among_treated = task.response - task.contrast * common.term.values, task.weight * (sample.arm > 0)
    weight = task.weight / residuals.dispersion_of(among_treated * error, among_treated)
    design = _design(residuals, contrast * (weight * scale * error), weight)
    logged = np.zeros_like(contrast) if from_log is None else from_log.values.T[arms]
    om = beliefs.om.values if beliefs.om else np.zeros(len(sample))
    columns = np.vstack([scale, scale * residuals.standing.values, om, common.term.values, logged])

    # Each pair of arms is taken to have the same Gram matrix, times its contrasts' covariance. That is nearly so in
    # an experiment, and a second pass mends what it gets wrong in a log.
    covariance = (contrast * weight) @ contrast.T / weight.sum()
    gram = np.kron(covariance, design.gram(columns, scale, weight * (contrast**2).sum(axis=0) / covariance.trace()))
    start = np.zeros((len(arms), len(columns) + len(design.owners)))  # (treated arms, coefficients)
    start[:, OM], start[:, LOGGED : len(columns)] = tuning.OM_SLOPE, tuning.ARM_SLOPE * np.eye(len(arms))
    start[:, SHIFT] = residuals.average - tuning.OM_SLOPE * np.average(om, weights=residuals.precision)
    centring = np.eye(len(arms)) - sample.arm_shares[arms] / sample.arm_shares[arms].sum()
    size = residuals.variance + float(common.term.values.var())
    parts = _priors(design, beliefs, size, logged, centring, [hints[arm] if hints else () for arm in arms.tolist()])
    posterior = Posterior(joined(parts))
    change = np.zeros(start.size)
    for _ in range(PASSES):
        effects = (design.predict(columns, scale, each) for each in start + change.reshape(start.shape))
        score = weight * (task.response - sum(own * effect for own, effect in zip(contrast, effects, strict=True)))
        moment = np.concatenate([design.moment(columns, scale, own * score) for own in contrast])
        moment += gram @ change
        change = posterior.update(gram, moment, tuning.ARM_STEPS)
    # The arms may also not differ at all, or just as the log says.
    alike = Posterior(parts[0])
    alike.update(gram, moment, PASSES * tuning.ARM_STEPS)
    differ = float(expit(posterior.evidence - alike.evidence - logit(tuning.ARMS_ALIKE)))

    coefficients = np.zeros((start.shape[1], sample.arm_count))
    coefficients[:, arms] = (centring @ (start + differ * change.reshape(start.shape))).T  # less all that is shared
    each_arm = np.eye(sample.arm_count)
    terms = [(_node(design, common, from_log, coefficients, arms), each_arm)]

    # An arm's own details show best against all the other arms at once.
    error -= sum(
        own * design.predict(columns, scale, coefficients[:, arm]) for own, arm in zip(contrast, arms, strict=True)
    )
    for own, arm in zip(contrast, arms, strict=True):
        left = Leftover.of(sample.x, weight * own * error, weight * own**2, scale)
        curves, variance = design.curves(coefficients[len(columns) :, arm]), tuning.ARM_DETAILS * size
        details = common.scale * fit_details(left, residuals, curves, variance, corrects=bool(beliefs.om))
        terms.append((details.node, each_arm[arm]))
        error -= own * details.values
    return weighted_sum(terms)


def _design(residuals: Residuals, scores: Floats, weight: Floats) -> Design:
    """The more arms there are, the fewer shapes each gets: they have less to learn from, and time is cubic in them."""
    basis, x = residuals.basis, residuals.sample.x
    promise = sum(basis.association(x, score) / (float(score @ score) or 1) for score in scores)
    return Design(basis, x, by_promise(basis, np.asarray(promise)), weight, tuning.ARM_SHAPES // len(scores))


def _priors(
    design: Design, beliefs: Beliefs, size: float, logged: Floats, centring: Floats, hints: list[Sequence[Hint]]
) -> list[Prior]:
    """The first is of what the arms share. `size` is how much the common effect varies, or was expected to."""
    count, one_arm = len(logged), np.eye(len(logged))
    one_column = np.eye(LOGGED + count + len(design.owners))

    def for_arms(arms: Floats, prior: Prior, pool: int) -> Prior:
        return Prior(
            np.kron(arms[:, None], prior.directions), prior.group, prior.variance, pool * prior.pooled, prior.kept
        )

    def alike(directions: Floats, variance: float) -> Prior:
        return Prior(directions, np.zeros(count, int), np.array([variance]), np.zeros(1, int))

    sds = [10 * np.sqrt(size / tuning.BY_AVERAGE), np.sqrt(size), tuning.OM_SLOPE_SD, *[0] * (1 + count)]
    parts = [for_arms(np.ones(count), design.prior(sds, tuning.SHARED * beliefs.variance, beliefs.hints), 1)]
    shift_variance = tuning.SHIFT * size + (tuning.ARM_SLOPE_SD * logged.mean(axis=1).std()) ** 2
    for column, variance in ((SHIFT, shift_variance), (LADDER, tuning.LADDER_SD**2)):
        parts.append(alike(np.kron(centring, one_column[:, [column]]), variance))
    own_logged = [np.kron(one_arm[arm], one_column[LOGGED + arm]) for arm in range(count)]
    parts.append(alike(np.column_stack(own_logged), tuning.ARM_SLOPE_SD**2))
    for arm, own in enumerate(hints):
        variance = tuning.DEPARTURE * size
        if own:
            variance = tuning.ARM_CORRECTION * variance + tuning.ARM_OM_CORRECTION * logged[arm].var()
        parts.append(for_arms(one_arm[arm], design.prior([0] * (LOGGED + count), variance, own), 2))
    return parts


def _node(design: Design, common: Effect, from_log: Term | None, coefficients: Floats, arms: Integers) -> Node:
    """`coefficients` is (coefficients, arms)."""
    each_arm, first_shape = np.eye(coefficients.shape[1]), LOGGED + len(arms)
    tables = design.curves(coefficients[first_shape:])
    unscaled = weighted_sum([(Curves(tables), each_arm)] if tables else [], coefficients[SHIFT])
    terms = [(Product((common.scale.node, unscaled)), each_arm), (common.term.node, coefficients[LADDER])]
    if from_log:
        terms.append((from_log.node, each_arm[:, arms] @ coefficients[LOGGED:first_shape]))
    return weighted_sum(terms)
