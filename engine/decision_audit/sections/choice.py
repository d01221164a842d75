"""Which candidate to deploy. On a small experiment the largest estimate is mostly luck, so noise is weighed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.evaluator import plausible_values
from decision_audit.fitting.log import LogFit
from decision_audit.schema.request import MODELS

FALSE_ALARMS = 0.05
LOG_RANKING_Z = 3.0
# What a log's ranking is worth in truth, as a slope on OM's scores, before the experiment is seen.
LIKELY_SLOPE, SLOPE_DOUBT, ODDS_AGAINST = 0.7, 0.4, 3.0
# Standard errors by which a rival must lead. Ours were already weighed inside `combined`; a user's was not.
MARGIN, SUPPLIED_MARGIN = 1.645, 0.8
# A model that treats all but this share alike is no targeting.
SAME_FOR_ALL = 0.005


@dataclass(frozen=True)
class Choice:
    name: str
    clear: bool
    chances: dict[str, float]  # of being the best
    expected_loss: float | None


def choose(contest: Contest, log: LogFit | None, seed: int) -> Choice:
    values = contest.values
    plain = max(contest.untargeted, key=lambda name: values[name].value)
    credible = [name for name in contest.contenders if _ranking_is_credible(name, contest, log)]
    ours = [name for name in credible if name in MODELS]
    incumbent = ours[0] if ours else max(credible, key=lambda name: values[name].value, default=plain)
    if incumbent != plain and (same := _untargeted_twin(incumbent, contest)):
        incumbent = same

    def margin(rival: str) -> float:
        if rival == "nobody" and not contest.rule.must_pay:
            return 0.0  # a fixed fraction is treated even where the model expects harm
        if rival in contest.contenders and incumbent not in contest.contenders:
            return _critical_z(contest) + 0.5  # its ranking failed the more powerful test
        if rival in contest.untargeted and incumbent not in MODELS:
            return 0.0
        return MARGIN if rival in MODELS or rival in contest.untargeted else SUPPLIED_MARGIN

    leaders = [
        name for name in [*contest.contenders, plain] if (values[name] - values[incumbent]).z > margin(name)
    ]
    name = max(leaders, key=lambda name: values[name].value, default=incumbent)
    if contest.basis == "model":
        return Choice(name, clear=False, chances={}, expected_loss=None)
    return Choice(name, _is_clear(name, contest), *_risks(name, contest, seed))


def _critical_z(contest: Contest) -> float:
    """Our own models are nearly one test; each supplied score is another."""
    tests = len({name if name not in MODELS else "ours" for name in contest.contenders})
    return float(ndtri(1 - FALSE_ALARMS / tests))


def _ranking_is_credible(name: str, contest: Contest, log: LogFit | None) -> bool:
    first = name == next(iter(contest.contenders)) or name not in MODELS
    if contest.excess_areas[name].z > _critical_z(contest) + (0 if first else 0.7):
        return True
    if not (first and name in MODELS and log and log.ranking_z > LOG_RANKING_Z):
        return False
    return contest.basis == "model" or not _contradicts_log(contest)


def _contradicts_log(contest: Contest) -> bool:
    """A small experiment cannot confirm the log's ranking, so it counts unless a slope of zero fits much better."""
    scores = contest.contenders["om"].scores
    centred = scores - contest.sample.mean(scores)
    if (spread := contest.sample.mean(centred**2)) <= 0:
        return True
    slope = contest.effects.mean(centred * (contest.effects.gain - contest.effects.everyone.value)) * (
        1 / spread
    )
    if not slope.error:
        return slope.value <= 0
    doubt = np.hypot(slope.error, SLOPE_DOUBT)
    log_odds = np.log(doubt / slope.error) + ((slope.value - LIKELY_SLOPE) / doubt) ** 2 / 2 - slope.z**2 / 2
    return bool(log_odds > np.log(ODDS_AGAINST))


def _untargeted_twin(name: str, contest: Contest) -> str | None:
    share = contest.treated_share(name)
    if share < SAME_FOR_ALL * contest.affordable:
        return "nobody"
    return "everyone" if share > 1 - SAME_FOR_ALL and contest.affordable == 1 else None


def _is_clear(name: str, contest: Contest) -> bool:
    """Targeting is clear if it beats not targeting; not targeting, if no rival can add a fifth to the stakes."""
    values = contest.values
    plain_rivals = [rival for rival in contest.untargeted if rival != name]
    if any((values[name] - values[rival]).interval().low <= 0 for rival in plain_rivals):
        return False
    if name in contest.contenders:
        return True
    stakes = abs(values[contest.untargeted[1]].value)
    return all((values[rival] - values[name]).interval().high <= stakes / 5 for rival in contest.contenders)


def _risks(name: str, contest: Contest, seed: int) -> tuple[dict[str, float], float]:
    """By the experiment alone, with no prior. Candidates that decide alike share their chance."""
    names = [*contest.contenders, *contest.untargeted]
    draws = plausible_values([contest.values[each] for each in names], seed)
    best = draws.max(axis=1, keepdims=True)
    wins = draws >= best - 1e-6 * np.abs(draws).max()
    chances = (wins / wins.sum(axis=1, keepdims=True)).mean(axis=0)
    expected_loss = float(np.mean(best[:, 0] - draws[:, names.index(name)]))
    return dict.fromkeys(contest.values, 0.0) | dict(zip(names, chances.tolist(), strict=True)), expected_loss
