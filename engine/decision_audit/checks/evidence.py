"""Is there enough in the data to carry a verdict?"""

import numpy as np

from decision_audit.data.sample import Sample
from decision_audit.evaluation.contest import Contest
from decision_audit.fitting.log import LogFit, propensity_limits
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest
from decision_audit.wording import percent

FEW_EVENTS, TOO_FEW_EVENTS = 20, 10
FEW_ROWS, MOST_OF_THE_NOISE = 5, 0.8
POOR_OVERLAP, NO_OVERLAP = 0.2, 0.7


def check_events(sample: Sample, outcome: str) -> list[Finding]:
    """An event is any outcome but the usual one."""
    unusual = sample.outcome != np.median(sample.outcome[sample.spread(100_000)])
    treated, total = int(sample.treated @ unusual), int(unusual.sum())
    if min(treated, total - treated) >= FEW_EVENTS:
        return []
    message = (
        f"`{outcome}` differs from its usual value in only {treated:,} treated and {total - treated:,} control "
        "rows, too few for firm intervals."
    )
    return [Finding(code="few_events", severity="critical" if total < TOO_FEW_EVENTS else "warning", message=message)]


def check_influence(contest: Contest) -> list[Finding]:
    squares = contest.gains.everyone.influence**2
    # Among few clusters, five always hold much of the variance.
    if len(squares) < 20 * FEW_ROWS or not squares.any():
        return []
    share = np.partition(squares, -FEW_ROWS)[-FEW_ROWS:].sum() / squares.sum()
    if share <= MOST_OF_THE_NOISE:
        return []
    kind = "rows" if contest.gains.cluster is None else "clusters"
    message = f"{FEW_ROWS} {kind} make up {percent(share)} of the noise, so the verdict could turn on them alone."
    return [Finding(code="few_rows_decide", severity="warning", message=message)]


def check_direction(contest: Contest, request: AuditRequest) -> list[Finding]:
    if request.goal or contest.effects.everyone.interval().high >= 0:
        return []
    message = (
        f"On average the treatment lowers `{request.columns.outcome}`. If lower is better, this verdict is "
        "backwards: set `goal` to `less`."
    )
    return [Finding(code="harmful_effect", severity="warning", message=message)]


def check_overlap(log: LogFit, *, decides: bool) -> list[Finding]:
    lowest, highest = propensity_limits(log.sample)
    share = log.sample.mean((log.propensity <= lowest) | (log.propensity >= highest))
    if share < POOR_OVERLAP:
        return []
    message = (
        f"For {percent(share)} of the log, the features all but settle who was treated. With nobody to compare "
        "them to, the log's model can only guess their effect."
    )
    void = decides and share >= NO_OVERLAP
    return [Finding(code="no_overlap", severity="critical" if void else "warning", message=message)]
