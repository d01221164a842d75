"""Which rankings tell people apart by their effect at all."""

import numpy as np
from scipy.special import ndtri

from decision_audit.arrays import Floats
from decision_audit.evaluation.evaluator import Estimate, Evaluator
from decision_audit.fitting.fitted import Fitted
from decision_audit.schema.request import MODELS

FALSE_ALARMS = 0.05
LOG_RANKING_Z = 3.0
# The slope of true effects on OM's scores that a useful log is expected to have, and the odds against it
# at which the log's word no longer counts.
LIKELY_SLOPE, SLOPE_DOUBT, ODDS_AGAINST = 0.7, 0.4, 3.0


def credible_rankings(fitted: Fitted) -> list[str]:
    """Those that beat chance along the whole curve or under the policy, by tests that allow for the number tried."""
    contest = fitted.contest
    first = next(iter(contest.contenders))
    # The first of our models holds what the others know, so they get a smaller part of the false alarms.
    parts = {name: 0.2 if name in MODELS and name != first else 1.0 for name in contest.contenders}
    tries = sum(part == 1 for part in parts.values())

    def is_credible(name: str) -> bool:
        allowed = FALSE_ALARMS * parts[name] / tries
        if contest.excess_areas[name].z > ndtri(1 - allowed):
            return True
        if (contest.values[name] - contest.values[contest.best_plain]).z > ndtri(1 - allowed / 2):
            return True
        # Where people differ in value or cost, a model is worth using even if the effect is the same for all.
        priced = np.ptp(contest.sample.value) > 0 or np.ptp(contest.sample.cost) > 0
        return name == first and name in MODELS and bool(priced or _log_vouches(fitted))

    return list(filter(is_credible, contest.contenders))


def _log_vouches(fitted: Fitted) -> bool:
    """A small experiment cannot confirm a ranking, so the log's counts unless the experiment speaks against it."""
    if not fitted.log or fitted.log.ranking_z < LOG_RANKING_Z:
        return False
    if not fitted.belief:
        return True
    slope = _slope_on_om(fitted, fitted.belief.precision)
    if not slope.error:
        return slope.value > 0
    doubt, seen = np.hypot(slope.error, SLOPE_DOUBT), min(slope.value, LIKELY_SLOPE)
    fits_useful = -np.log(doubt) - ((seen - LIKELY_SLOPE) / doubt) ** 2 / 2
    fits_useless = -np.log(slope.error) - (max(slope.z, 0) ** 2) / 2
    return bool(fits_useless - fits_useful < np.log(ODDS_AGAINST))


def _slope_on_om(fitted: Fitted, precision: Floats) -> Estimate:
    contest = fitted.contest
    evaluator = Evaluator(contest.effects.gain, precision, contest.sample.unit)
    scores = contest.contenders["om"].scores
    centred = scores - evaluator.share @ scores
    spread = float(evaluator.share @ centred**2) or np.inf
    return evaluator.mean(centred * (evaluator.gain - evaluator.everyone.value)) * (1 / spread)
