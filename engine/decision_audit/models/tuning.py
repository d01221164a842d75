"""Every constant of the models that was chosen, and not derived.

Unless a line says otherwise, the benchmark behind it is `python -m benchmarks.tuning`, which gives the regret with a
constant changed, on simulated campaigns that no published figure uses. Those that were varied mostly moved the mean
regret by a few percent or less. The limits on rows, and the settings of trees, are set by judgement.
"""

from typing import Any, NamedTuple

import numpy as np

OM_SLOPE, OM_SLOPE_SD = 0.9, 0.35  # of the true effect on OM's


class Form(NamedTuple):
    multiplies: bool  # the odds or the amount; else the effect adds to the outcome
    size: float  # its variance between people, against what is expected
    chance: float  # before the data, up to a constant
    segments: bool = False
    om_slope: float = OM_SLOPE
    om_slope_sd: float = OM_SLOPE_SD


# Curves
WAVES = 4
TRENDS = np.array([0.8, 0.5])  # of the normal score and of the value, against the first wave
FULL_CURVES, MOST_CURVES = 16, 64  # features that get every shape, and that get at least their trends
# How many observations' worth of trust goes to the expected variance of a curve, of a pool of them, and of a slope.
GROUP_TRUST, POOL_TRUST, SLOPE_TRUST = 2.0, 2.0, 3.0
STEPS = 5  # of learning those variances
LEVELS_SHARE, LEVELS_LOG_SD = 0.4, 2.0  # a column of many levels against a curve, and how unsure that is

# The baseline. Variances are of the index: of all curves together, and of their correction to a log's.
BASELINE_VARIANCE, BASELINE_CORRECTION, BASELINE_SLOPE_SD = 0.2, 0.01, 0.2
BASELINE_TREES: dict[str, Any] = {"learning_rate": 0.25, "max_delta_step": 4}
LEAF_ROWS, FEW_ROWS = 20, 5_000
TOP_AMOUNTS = 0.995  # no amount is expected above this quantile of those expected so far
LEAST_BASELINE_SD = 0.2  # a flatter baseline is not stretched into a signal
NOISE_FLOOR = 0.05  # added to each row's variance, as a share of the mean one

# The effect. Its expected variance between people is a share of its squared average plus a share of the noise.
BY_AVERAGE, BY_NOISE = 0.1, {"logistic": 0.0015, "exp": 0.0015, "identity": 0.009}
FORMS = [
    Form(multiplies=False, size=1, chance=0.2),
    Form(multiplies=False, size=0.05, chance=0.12),
    Form(multiplies=False, size=0.4, chance=0.2, segments=True),
    Form(multiplies=True, size=1, chance=0.25),
    Form(multiplies=True, size=0.05, chance=0.55),
    Form(multiplies=True, size=0.3, chance=0.2, segments=True),
]
BASELINE_SHARE, OTHER_SCALE_SHARE = 1.0, 0.5  # standard deviations, against that of all curves
OWN_HINT = 0.8  # how far the effect's curves are expected to follow the baseline's
HINT_PROMISE, HINT_RIDGE = 15.0, 1e-3  # a hint's say in which features get curves; the ridge of its own fit
TREES: dict[str, Any] = {"learning_rate": 0.2, "min_sum_hessian_in_leaf": 40, "lambda_l2": 50}
TREES_EVIDENCE, TREES_AGREEMENT = 3.0, 3.5  # a log-likelihood and a z-score, on rows that they were not grown on

# Details. Sizes are variances: a jump's against its curve's, and an interaction's against all the curves'.
JUMP_FEATURES, JUMP_STRENGTH, JUMP_ODDS, JUMP_SIZE = 8, 5.0, 1.0, 5.0  # a curve's strength is its squared z-score
PAIRED_FEATURES, MOST_PAIRS, PAIR_ODDS, PAIR_SIZE = 16, 4, 2.0, 0.06
HEREDITY = 3.0  # how far a feature's own curve raises its odds of interacting

# Segments
SEGMENT_FEATURES, SEGMENT_STARTS, MOST_SEGMENTS = 16, 2, 4
NO_CONDITION = 0.3  # the chance that one of the three is not needed
SEGMENT_SIZE, SEGMENTS_SD = 3.0, 0.1  # its variance against the effect's mean square; how far the refit may scale it
FIRST_SEGMENT_EVIDENCE = -1.0  # a little short of even odds, since the forms are weighed again

# `combined`. The correction's expected variance is a share of the effect's plus a share of OM's.
CORRECTION, OM_CORRECTION = 0.015, 0.0015
OM_AVERAGE_SD = 0.4  # as a share of that average; the tails are heavy
OM_HINT, SIDE_HINT = 1.5, 0.6  # how far it is expected to follow OM's curves, and the baseline's and the propensity's
CORRECTION_FORMS = [  # for each scale: the log is right, it is bent, or it lacks a segment
    Form(multiplies=False, size=0.2, chance=0.4, om_slope=1, om_slope_sd=0.2),
    Form(multiplies=False, size=10, chance=0.25, om_slope=0.6, om_slope_sd=0.4),
    Form(multiplies=False, size=5, chance=0.05, segments=True),
    Form(multiplies=True, size=0.2, chance=0.7, om_slope=1, om_slope_sd=0.2),
    Form(multiplies=True, size=10, chance=0.25, om_slope=0.6, om_slope_sd=0.4),
    Form(multiplies=True, size=5, chance=0.05, segments=True),
]

# An outcome that is mostly zero. The offer's effect on the amount is in shares of the mean amount.
MANY_ZEROS = 0.3
AMOUNT_SD, AMOUNT_VARIANCE = 0.05, 0.001

# Several arms. Variances are against that of the common effect.
ARMS_ALIKE = 0.15  # the chance that they do not differ at all
SHARED, DEPARTURE, SHIFT, LADDER_SD = 3.0, 0.12, 0.12, 0.3
ARM_SLOPE, ARM_SLOPE_SD, ARM_CORRECTION, ARM_OM_CORRECTION = 0.95, 0.3, 0.08, 0.005  # as for `combined`
ARM_DETAILS = 0.01  # small, since an arm's own levels and interactions are easily noise
ARM_STEPS = 3

# The most that a step reads. These trade time against regret; `python -m benchmarks.shapes` gives the time.
BASELINE_ROWS, ROWS_A_LEVEL, NEWTON_ROWS = 100_000, 100, 15_000
GRAM_ROWS, SEGMENT_ROWS, TREE_ROWS, HINT_ROWS = 50_000, 30_000, 100_000, 3_000
PAIR_ROWS, TREE_FEATURES, ARM_SHAPES = 200_000, 40, 480
