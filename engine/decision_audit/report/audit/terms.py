"""What several chapters ask of a result."""

from decision_audit.numerals import largest, times
from decision_audit.schema.base import Interval
from decision_audit.schema.judgement import Candidate
from decision_audit.schema.request import RULE, plain_rule
from decision_audit.schema.result import AuditResult

ROUNDING = 1e-7  # two candidates that decide alike differ by less than this share of the stakes
MOST_PLAIN_RULES = 5


def chosen(result: AuditResult) -> Candidate | None:
    return next((each for each in result.candidates if each.name == result.verdict.deploy), None)


def best(result: AuditResult, *, plain: bool) -> Candidate | None:
    """Of the plain rules that treat someone, or else of the other candidates, the best that keeps the limits."""
    rivals = [
        each
        for each in result.candidates
        if bool(plain_rule(each.name)) == plain
        and (each.treated_share or not plain)
        and not each.broken_limits
        and not (each.name == RULE and result.rule)
    ]
    return max(rivals, key=lambda each: each.value.estimate, default=None)


def shown(result: AuditResult) -> list[Candidate]:
    """With many arms, the weaker plain rules would crowd out the rest."""
    by_arm = [each for each in result.candidates if (rule := plain_rule(each.name)) and rule[1]]
    weaker = {each.name for each in sorted(by_arm, key=lambda each: -each.value.estimate)[MOST_PLAIN_RULES:]}
    for each in result.candidates:  # at random to nobody, or to everyone, is another plain rule over again
        if each.name == "random" and round(each.treated_share, 9) in ([0] if has_several_arms(result) else [0, 1]):
            weaker.add(each.name)
    kept = [each for each in result.candidates if each.name not in weaker - {result.verdict.deploy}]
    return sorted(kept, key=lambda each: bool(plain_rule(each.name)))


def lead(result: AuditResult, candidate: str, rival: str) -> Interval:
    """The paired difference in value, whichever way round it was recorded."""
    pair = next(each for each in result.comparisons if {each.a, each.b} == {candidate, rival})
    if abs(pair.difference.estimate) <= ROUNDING * max(largest(each.value) for each in result.candidates):
        return Interval(estimate=0, low=0, high=0)
    return times(pair.difference, 1 if pair.a == candidate else -1)


def has_several_arms(result: AuditResult) -> bool:
    return len(result.provenance.request.columns.arms) > 2


def about_main_arm(result: AuditResult, what: str) -> str:
    """Says that a part of the report describes one arm of several."""
    if not has_several_arms(result):
        return ""
    verdict = chosen(result)
    why = "the arm that the verdict uses most" if verdict and verdict.treated_share else "the most promising arm"
    return f"{what} `{result.main_arm}` alone, {why}."
