"""Each candidate's value, paired differences, and uplift curves (the paper's section 6.3)."""

from itertools import combinations

from decision_audit.evaluation.contest import Contest
from decision_audit.evaluation.evaluator import Estimate
from decision_audit.schema.judgement import Candidate, Comparison, CurvePoint, UpliftCurve, UpliftCurves
from decision_audit.threads import parallel_map

FRACTIONS = [step / 20 for step in range(21)]


def candidates(contest: Contest, chances: dict[str, float]) -> list[Candidate]:
    return [
        Candidate(
            name=name,
            value=value.interval(),
            treated_share=contest.treated_share(name),
            basis=contest.basis,
            chance_best=chances.get(name),
        )
        for name, value in contest.values.items()
    ]


def comparisons(estimates: dict[str, Estimate]) -> list[Comparison]:
    return parallel_map(
        lambda pair: Comparison(a=pair[0], b=pair[1], difference=(estimates[pair[0]] - estimates[pair[1]]).interval()),
        combinations(estimates, 2),
    )


def uplift_curves(contest: Contest) -> UpliftCurves:
    total = contest.effects.everyone.interval()

    def point(name: str, fraction: float) -> CurvePoint:
        gain = contest.effects.value(contest.contenders[name].top(fraction)).interval()
        share = None if total.low <= 0 <= total.high else gain.estimate / total.estimate
        return CurvePoint(fraction=fraction, gain=gain, share_of_total=share)

    def curve(name: str) -> UpliftCurve:
        points = parallel_map(lambda fraction: point(name, fraction), FRACTIONS)
        return UpliftCurve(candidate=name, points=points, excess_area=contest.excess_areas[name].interval())

    return UpliftCurves(
        basis=contest.basis,
        curves=[curve(name) for name in contest.contenders],
        area_comparisons=comparisons(contest.excess_areas),
    )
