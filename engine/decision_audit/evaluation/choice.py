"""Which candidate to deploy: the one that is expected to earn most. How sure that is, is another question."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from decision_audit.evaluation.estimate import Estimate, covariance
from decision_audit.evaluation.evaluation import Evaluation
from decision_audit.evaluation.winners_curse import flattery, shrink
from decision_audit.models.model import Model
from decision_audit.policy.allocation import allocate
from decision_audit.policy.problem import Problem
from decision_audit.schema.base import Z_95
from decision_audit.schema.judgement import BROKEN
from decision_audit.schema.request import MODELS

# The favourite has already weighed the plain rules and our other models on the same rows, so they may replace it by
# luck only this often, all together. It knows nothing of the user's candidates, which need a lead of so many errors.
LUCKY_LEADS, OUTSIDER_MARGIN = 0.05, 0.8
# How often the user's candidates may pass for useful by luck, all together: by their curves, and by their values.
LUCKY_CURVES, LUCKY_VALUES = 0.08, 0.04
# A model that itself expects less than this many standard errors from targeting has learnt to be a plain rule.
NEGLIGIBLE = 0.05
FORESIGHT_ROWS = 20_000


@dataclass(frozen=True)
class Choice:
    name: str
    value: Estimate  # allowing for its having been chosen
    leads: dict[str, Estimate]  # over the other plain rivals, likewise
    allowed: list[str]  # the candidates that keep the limits
    plain_rivals: list[str]  # the plain rules among them that could be the best, `nobody` first
    best_plain: str

    def reaching(self, recent: Estimate) -> "Choice":
        """With intervals that also hold what the same decisions earned in the recent periods."""
        more = max(0, (abs(recent.mean - self.value.mean) / Z_95 + recent.error) ** 2 - self.value.error**2)
        value, *leads = (
            replace(each, extra_variance=each.extra_variance + more) for each in (self.value, *self.leads.values())
        )
        return replace(self, value=value, leads=dict(zip(self.leads, leads, strict=True)))


def choose(evaluation: Evaluation, models: dict[str, Model]) -> Choice:
    candidates, values = evaluation.candidates, evaluation.values
    allowed = [name for name in candidates if all(use.chance_kept > BROKEN for use in evaluation.limit_uses[name])]
    one_arm = [name for name in evaluation.plain_rules if name not in ("nobody", "random")]
    # With no limit in the way, a random mixture of arms is never better than the best of them.
    limited = len(one_arm) < evaluation.sample.arm_count - 1 or any(name.startswith("random") for name in one_arm)
    plain = [name for name in ["nobody", *one_arm, *["random"] * limited] if name in allowed]
    ours = [name for name in MODELS if name in allowed]
    outsiders = [name for name in allowed if name not in MODELS and name not in evaluation.plain_rules]
    expected = values | _shrunk(values, one_arm) | _shrunk(values, [*ours[:1], *outsiders], outsiders)
    expected |= _shrunk(values, ours, ours[1:])

    def worth(name: str) -> float:
        return expected[name].mean

    best_plain = max(plain, key=worth)
    credible = [name for name in outsiders if _is_credible(name, evaluation, best_plain, len(outsiders))]
    favourite = _plain_twin(ours[0], models[ours[0]], evaluation, plain, best_plain) if ours else best_plain

    insiders_margin = float(ndtri(1 - LUCKY_LEADS / max(1, len(one_arm) + len(ours[1:]))))

    def margin(rival: str) -> float:
        if favourite in plain:
            return insiders_margin if rival in ours else 0.0
        if rival == "nobody" and any(limit.fills for limit in evaluation.terms.limits):
            return 0.0  # a model that must fill a quota cannot leave out those whom it expects to lose
        return OUTSIDER_MARGIN if rival in credible else insiders_margin

    rivals = [best_plain, *ours, *credible]
    name = max(
        (each for each in rivals if evaluation.lead(each, favourite).z > margin(each)), key=worth, default=favourite
    )
    value, leads = _promise(values[name], expected[name], {rule: values[rule] for rule in plain if rule != name})
    return Choice(name, value, leads, allowed, plain, best_plain)


def _promise(
    measured: Estimate, among_peers: Estimate, rivals: dict[str, Estimate]
) -> tuple[Estimate, dict[str, Estimate]]:
    """The value and its leads, less what is luck in them. The luck of beating peers and of beating a rival is one."""
    by_peers, leads, in_value = measured.mean - among_peers.mean, {}, []
    for name, rival in rivals.items():
        lead = measured - rival
        luck = flattery(lead) * lead.error
        leads[name] = replace(among_peers - rival, mean=lead.mean - (max(luck, by_peers) if by_peers > 0 else luck))
        if lead.error:  # the value's own part in that luck
            in_value.append(luck * (measured.error**2 - covariance([measured, rival])[0, 1]) / lead.error**2)
    return replace(among_peers, mean=measured.mean - max(by_peers, 0, *in_value)), leads


def _shrunk(values: dict[str, Estimate], peers: list[str], wanted: list[str] | None = None) -> dict[str, Estimate]:
    if len(peers) < 2 or wanted == []:
        return {}
    means, doubts = shrink([values[name] for name in peers])
    return {
        name: replace(values[name], mean=float(mean), extra_variance=values[name].extra_variance + float(doubt))
        for name, mean, doubt in zip(peers, means, doubts, strict=True)
        if name in (wanted or peers)
    }


def _is_credible(name: str, evaluation: Evaluation, best_plain: str, tried: int) -> bool:
    """Most scores that are tried tell little, so each must beat chance along its curve or under the policy."""
    lead = evaluation.lead(name, best_plain)
    if name not in evaluation.rankings:  # a rule in use has earned some trust
        return bool(lead.z > ndtri(1 - 0.5 / tried**2))
    by_curve = evaluation.uplift[name].excess_area.z > ndtri(1 - LUCKY_CURVES / tried)
    return bool(lead.z > ndtri(1 - LUCKY_VALUES / tried) or (by_curve and lead.z > 0.01))


def _plain_twin(name: str, model: Model, evaluation: Evaluation, plain: list[str], best_plain: str) -> str:
    """The plain rule that a model has shrunk to, or else the model. Money counts, not heads."""
    sample, rows = evaluation.sample, evaluation.sample.subsample(FORESIGHT_ROWS)
    share = evaluation.evidence.reach * sample.weight[rows] / sample.weight[rows].sum()
    problem = Problem.of(evaluation.terms.take(rows), model.predict(sample.x[rows]), share)
    own = float(np.einsum("r,ra,ra->", share, allocate(problem).chances, problem.profit))
    rivals = [rule for rule in plain if rule != "nobody" or not problem.fills]
    foreseen = {rule: share @ problem.profit @ evaluation.candidates[rule].decision.chances[0] for rule in rivals}
    twin = max(foreseen, key=foreseen.__getitem__, default=best_plain)
    noise = max(evaluation.values[rule].error for rule in evaluation.plain_rules)
    rounding = 1e-6 * float(share @ np.abs(problem.profit).max(axis=1))
    return twin if own - foreseen.get(twin, -np.inf) <= max(NEGLIGIBLE * noise, rounding) else name
