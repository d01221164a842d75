"""Whether to experiment more, on how many people, and how."""

import numpy as np

from decision_audit.evaluation.exploration import flip_chances, treatment_chances
from decision_audit.fitting.fitted import Fitted
from decision_audit.models.combined import fit_combined
from decision_audit.schema.investment import ExperimentPlan, PlanOption, TargetedDesign
from decision_audit.schema.request import AuditRequest
from decision_audit.sections.forecast import Forecast
from decision_audit.wording import chance, number, percent, unit

POPULATION_SHARES = (0.001, 0.003, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32)
FEWEST_SUBJECTS = 100
EXPLORATION = 0.15
LOG_ROWS = 20_000


def experiment_plan(fitted: Fitted, request: AuditRequest) -> ExperimentPlan:
    population = request.population_size
    assert population
    forecast = _forecast(fitted, request.seed)
    sizes = sorted(
        {int(float(f"{population * share:.2g}")) for share in POPULATION_SHARES} - set(range(FEWEST_SUBJECTS))
    )
    by_share = [_options(forecast, share, sizes, population) for share in _treated_shares(forecast)]
    options = [max(rivals, key=lambda option: option.expected_net_gain) for rivals in zip(*by_share, strict=True)]
    best = max(options, key=lambda option: option.expected_net_gain, default=None)
    targeted = _targeted(forecast, sizes[-4:], population)
    if not best or best.expected_net_gain <= 0:
        best = None
    return ExperimentPlan(
        experiment=best is not None,
        size=best.size if best else 0,
        treated_share=best.treated_share if best else None,
        expected_net_gain=best.expected_net_gain if best else 0,
        chance_pays=best.chance_pays if best else None,
        options=options,
        targeted=targeted,
        summary=_summary(best, targeted, request, tested=fitted.belief is not None),
    )


def _forecast(fitted: Fitted, seed: int) -> Forecast:
    contest, log = fitted.contest, fitted.log
    if fitted.belief:
        return Forecast(fitted.belief, contest.sample, contest.rule, seed, tested=True)
    assert log
    rows = log.sample.spread(LOG_ROWS)
    task = log.task.take(rows)
    belief = fit_combined(task, log.basis, log.om.whole, log.effect[rows], log.hints, trees=None)
    return Forecast(belief, log.sample.take(rows), contest.rule, seed, tested=False)


def _treated_shares(forecast: Forecast) -> list[float]:
    """An even split teaches most; leaning to the arm that pays costs less. A budget caps the share."""
    leaning = 0.8 if forecast.share @ forecast.true_gains.mean(axis=1) > 0 else 0.2
    affordable = forecast.rule.affordable_share(forecast.people)
    return sorted({min(share, affordable) for share in (0.5, leaning)})


def _options(forecast: Forecast, share: float, sizes: list[int], population: int) -> list[PlanOption]:
    payoffs = forecast.payoffs(np.full(len(forecast.people), share), sizes, population)
    return [
        PlanOption(size=size, treated_share=share, expected_net_gain=each.expected, chance_pays=each.chance_positive)
        for size, each in zip(sizes, payoffs, strict=True)
    ]


def _targeted(forecast: Forecast, sizes: list[int], population: int) -> TargetedDesign | None:
    people, rule = forecast.people, forecast.rule
    priority, _ = rule.rank(forecast.effect, people.value, people.cost)
    flip = flip_chances(priority, forecast.treat, people.weight, EXPLORATION, targeted=True)
    limits = [(forecast.share, rule.max_share), (forecast.share * people.cost, rule.max_spend)]
    chances = treatment_chances(forecast.treat, flip, [(size, limit) for size, limit in limits if limit])
    payoffs = zip(sizes, forecast.payoffs(chances, sizes, population), strict=True)
    size, best = max(payoffs, key=lambda pair: pair[1].expected, default=(0, None))
    if not best or best.expected <= 0:
        return None
    return TargetedDesign(
        size=size,
        exploration=EXPLORATION,
        lowest_probability=chances.min(),
        highest_probability=chances.max(),
        expected_net_gain=best.expected,
        chance_pays=best.chance_positive,
    )


def _summary(plain: PlanOption | None, targeted: TargetedDesign | None, request: AuditRequest, *, tested: bool) -> str:
    def payoff(design: PlanOption | TargetedDesign) -> str:
        return (
            f"After its cost, that is expected to gain {number(design.expected_net_gain)} {unit(request)} over the "
            f"whole population; the chance that it pays is {chance(design.chance_pays)}."
        )

    if targeted and targeted.expected_net_gain > (plain.expected_net_gain if plain else 0):
        otherwise = (
            f"on {plain.size:,} people would gain {number(plain.expected_net_gain)}" if plain else "would not pay"
        )
        advice = (
            f"Run a targeted experiment on {targeted.size:,} people, randomizing mainly the close calls. "
            f"{payoff(targeted)} A plain experiment {otherwise}."
        )
    elif plain:
        share = percent(plain.treated_share)
        advice = f"Randomize {plain.size:,} new people and treat {share} of them. {payoff(plain)}"
    else:
        advice = "Randomizing more people would cost more than it teaches."
    return advice + " With no experiment yet, this rests on an assumption of how wrong logs usually are." * (not tested)
