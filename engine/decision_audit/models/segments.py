"""Segments of up to three conditions at once, such as web customers who spend much and seldom open an e-mail.

Trees find these late, since no one condition shows much alone.
"""

from decision_audit.arrays import Floats
from decision_audit.models import tuning
from decision_audit.models.model import column_of
from decision_audit.models.residuals import Residuals
from decision_audit.models.segment_search import Segment, SegmentSearch
from decision_audit.models.terms import Term, mix


def find_segments(residuals: Residuals, scale: Floats) -> tuple[Term, float] | None:
    """One after another while the evidence lasts. Returns their sum, which `scale` is to multiply, and their cost."""
    features, x = list(residuals.design.tables)[: tuning.SEGMENT_FEATURES], residuals.sample.x
    if not features:
        return None
    left = residuals.leftover(0, scale).thinned(tuning.SEGMENT_ROWS)
    search = SegmentSearch(residuals.basis, left.x, features)
    found: list[Segment] = []
    for _ in range(tuning.MOST_SEGMENTS):
        segment = search.find(left, tuning.SEGMENT_SIZE * (residuals.variance + residuals.average**2))
        if segment.evidence < (0 if found else tuning.FIRST_SEGMENT_EVIDENCE):
            break
        found.append(segment)
        left = left.less(segment.term.values)
    if not found:
        return None
    total = mix([segment.term for segment in found], [1] * len(found))
    values = total.values if len(left.x) == len(x) else column_of(total.node, x)
    return Term(total.node, values), sum(segment.cost for segment in found) / left.kept
