"""Which candidate to deploy. On a small experiment the largest estimate is mostly luck, so noise is weighed."""

from dataclasses import dataclass

import numpy as np

from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.evaluator import plausible_values
from decision_audit.fitting.fitted import Fitted
from decision_audit.schema.request import MODELS
from decision_audit.sections.credibility import credible_rankings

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


def choose(fitted: Fitted, seed: int) -> Choice:
    """The most trusted credible ranking is the favourite, and stays unless a rival leads it by a margin."""
    contest, values = fitted.contest, fitted.contest.values

    def worth(name: str) -> float:
        return values[name].value

    plain, credible = contest.best_plain, credible_rankings(fitted)
    ours = [name for name in credible if name in MODELS]
    favourite = ours[0] if ours else max(credible, key=worth, default=plain)

    def margin(rival: str) -> float:
        if rival != plain:
            return MARGIN if rival in MODELS else SUPPLIED_MARGIN
        # Our models leave out whom they expect not to pay, unless the policy makes them fill a fraction.
        return MARGIN if ours and (contest.rule.must_pay or rival != "nobody") else 0.0

    leaders = [rival for rival in [*credible, plain] if (values[rival] - values[favourite]).z > margin(rival)]
    name = _untargeted_twin(max(leaders, key=worth, default=favourite), contest)
    if contest.basis == "model":
        return Choice(name, clear=False, chances={}, expected_loss=None)
    return Choice(name, _is_clear(name, contest), *_risks(name, contest, seed))


def _untargeted_twin(name: str, contest: Contest) -> str:
    share = contest.treated_share(name)
    if share < SAME_FOR_ALL * contest.affordable:
        return "nobody"
    return "everyone" if share > 1 - SAME_FOR_ALL and contest.affordable == 1 else name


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
    """By the experiment alone, with no prior. Of candidates that decide alike, the first gets the chance."""
    names = list(dict.fromkeys([name, *contest.untargeted, *contest.contenders]))
    draws = plausible_values([contest.values[each] for each in names], seed)
    shortfalls = draws.max(axis=1, keepdims=True) - draws
    shortfalls[shortfalls < 1e-4 * draws.std(axis=0).max()] = 0
    chances = np.bincount(shortfalls.argmin(axis=1), minlength=len(names)) / len(draws)
    by_name = dict.fromkeys(contest.values, 0.0) | dict(zip(names, chances.tolist(), strict=True))
    return by_name, float(shortfalls[:, 0].mean())
