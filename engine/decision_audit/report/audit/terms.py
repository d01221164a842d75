"""How one audit's amounts are named, the same in every chapter."""

from decision_audit.report.candidates import PEOPLE
from decision_audit.report.numbers import largest, times
from decision_audit.report.outline import Figure
from decision_audit.schema.base import Interval
from decision_audit.schema.result import AuditResult
from decision_audit.wording import unit

ROUNDING = 1e-5  # two candidates that decide alike differ by less than this share of the stakes


def value_unit(result: AuditResult) -> str:
    """What a candidate's value counts: the outcome or profit, net of costs."""
    return unit(result.provenance.request).rstrip(",")


def value_measure(result: AuditResult, what: str = "Gain") -> str:
    return f"{what} {unit(result.provenance.request)} per {PEOPLE:,} people"


def improvement(result: AuditResult) -> str:
    """What curves and effects count: the outcome alone, before costs."""
    request = result.provenance.request
    return f"{'Fall' if request.goal == 'less' else 'Rise'} in `{request.columns.outcome}`"


def effect_scale(result: AuditResult) -> tuple[int, str]:
    """An effect on a rate reads best per thousand, and one on an amount per person."""
    effect = result.average_effect.experimental or result.average_effect.observational_naive
    if effect and largest(effect) >= 1:
        return 1, "per person treated"
    return PEOPLE, f"per {PEOPLE:,} people treated"


def lead(result: AuditResult, candidate: str, rival: str) -> Interval:
    """The paired difference in value, whichever way round it was recorded."""
    pair = next(each for each in result.comparisons if {each.a, each.b} == {candidate, rival})
    if largest(pair.difference) <= ROUNDING * max(largest(each.value) for each in result.candidates):
        return Interval(estimate=0, low=0, high=0)
    return times(pair.difference, 1 if pair.a == candidate else -1)


def absent(result: AuditResult, heading: str, section: str) -> Figure:
    return Figure(heading, f"Does not apply. {result.not_applicable.get(section, '')}")
