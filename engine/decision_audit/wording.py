"""Names, shares and gains as a reader wants them."""

from decision_audit.numerals import largest
from decision_audit.schema.base import Interval
from decision_audit.schema.investment import ExperimentPlan, TargetedDesign
from decision_audit.schema.request import LAST_RULE, RULE, AuditRequest, plain_rule
from decision_audit.units import Measure

DESCRIPTIONS = {
    "combined": "the combined model",
    "om": "the log's model",
    "em": "the experiment's model",
    LAST_RULE: "the rule in use",
    RULE: "the simple rule",
    "everyone": "treating everyone",
    "random": "treating at random",
    "nobody": "treating nobody",
}
LIMITS = {"budget": "the budget", "fraction": "the limit on people"}
MERE_YES = ("1", "true", "yes", "y", "t", "treated", "treatment")
SUMMING_ERROR = 1e-9  # everyone's weights may miss one in the last digits


def describe(candidate: str, request: AuditRequest | None = None) -> str:
    if (plain := plain_rule(candidate)) and plain[1]:
        return f"giving {'everyone ' * (plain[0] == 'everyone')}`{plain[1]}`{' at random' * (plain[0] == 'random')}"
    kind = "score" if not request or candidate in request.columns.supplied else "model"
    kind = "rule" if request and candidate in request.columns.decisions else kind
    # `rule` is no reserved name, and the user's column of that name takes the simple rule's place.
    is_own = candidate == RULE and request and RULE in request.columns.supplied + request.columns.decisions
    return f"your {kind} `{candidate}`" if is_own or candidate not in DESCRIPTIONS else DESCRIPTIONS[candidate]


def names_an_offer(label: object) -> bool:
    return str(label).lower() not in MERE_YES


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def percent(share: float) -> str:
    """Never rounds a chance or a share to none or all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - SUMMING_ERROR else f"{share:.0%}"


def chance(probability: float) -> str:
    """Chances come from a finite number of draws, so none is called certain."""
    return percent(min(max(probability, 0.001), 0.999))


def goal(request: AuditRequest) -> str:
    return f"{request.goal or 'more'} `{request.columns.outcome}` is better"


def gains(value: Interval, request: AuditRequest) -> str:
    """`gains 28 purchases per 1,000 people (…)`, or `loses`."""
    measure = Measure.of_value(request)
    size, low, high = (number.removeprefix("−") for number in measure.numbers(value))
    span = f"{low} to {high}" if value.low >= 0 else f"{high} to {low}"
    if value.low < 0 < value.high:
        span = f"from a loss of {low} to a gain of {high}"
    if not largest(value):
        return "makes no difference"
    return f"{'gains' if value.estimate >= 0 else 'loses'} {size} {measure.words} (95% interval {span})"


def limit_name(limit: str) -> str:
    return LIMITS.get(limit, f"the guardrail on `{limit}`")


def advice(plan: ExperimentPlan, request: AuditRequest, arm: str | None) -> str:
    """The plan's one recommendation."""
    tested = f" of `{arm}`" * (len(request.columns.arms) > 2)
    if not (design := plan.advised):
        return f"A new test{tested} is expected to cost more than it teaches."
    who = (
        f"{plan.clusters:,} new clusters, about {design.size:,} people" if plan.clusters else f"{design.size:,} people"
    )
    how = (
        "and let chance decide mainly the close calls"
        if isinstance(design, TargetedDesign)
        else f"and treat {percent(design.treated_share)} of them, picked at random"
    )
    return f"Run a test{tested} on {who}, {how}."
