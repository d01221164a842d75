"""The range of a number that was tested. An edge where people crowd is a cut; a thin tail goes on."""

import math
from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Floats, run_starts

# The edge is judged from the 10th and the 40th value from the end, so that a few strays do not move it.
OUTER, INNER = 10, 40
# How many times the step between those two is repeated beyond the edge: least at a cut, most in a thin tail.
FEWEST_STEPS, MOST_STEPS, CROWDED = 1.5, 6.0, 2.5
FEWEST_VALUES, MOST_HOLES = 20, 8


@dataclass(frozen=True)
class Edge:
    bound: float | None
    is_cut: bool


def find_edges(known: Floats) -> tuple[Edge, Edge]:
    """The lower and the upper edge of sorted numbers."""
    if len(known) < FEWEST_VALUES:
        return Edge(None, False), Edge(None, False)
    if known[0] == known[-1]:
        slack = 1e-6 * abs(known[0])  # a file may hold the same number in single precision
        return Edge(known[0] - slack, True), Edge(known[0] + slack, True)
    spread_out = _without_ties(known)
    lower, upper = _upper_edge(-spread_out[::-1]), _upper_edge(spread_out)
    return Edge(None if lower.bound is None else -lower.bound, lower.is_cut), upper


def find_holes(known: Floats) -> list[tuple[float, float]]:
    """Gaps with a crowd on both sides. Between whole numbers, only those that leave one out."""
    crowd = INNER - OUTER
    if len(known) < 2 * crowd:
        return []
    start, end = known[crowd - 1 : -crowd], known[crowd : len(known) - crowd + 1]
    gap, beside = end - start, np.maximum(start - known[: len(start)], known[2 * crowd - 1 :] - end)
    whole = np.array_equal(known, np.floor(known))
    # Among fractions, a gap between two tied values is only their grid, such as that of a price list.
    holes = np.flatnonzero((gap / 3 > beside) & (gap > 1 if whole else beside > 0))
    holes = np.sort(holes[np.argsort(-gap[holes], kind="stable")[:MOST_HOLES]])
    margin = np.maximum(beside / 3, 1e-6 * gap)
    return list(zip((start + margin)[holes].tolist(), (end - margin)[holes].tolist(), strict=True))


def _without_ties(known: Floats) -> Floats:
    """Spreads equal values evenly over the room between them and their nearest neighbour."""
    if len(first := run_starts(known)) == len(known):
        return known
    counts, gaps = np.diff(first, append=len(known)), np.diff(known[first])
    room = np.minimum(np.r_[np.inf, gaps], np.r_[gaps, np.inf])
    place = (np.arange(len(known)) - np.repeat(first, counts) + 0.5) / np.repeat(counts, counts) - 0.5
    return known + place * np.repeat(room, counts)


def _upper_edge(values: Floats) -> Edge:
    count = len(values)
    inner_rank = min(INNER, count // 4)
    outer_rank = inner_rank * OUTER // INNER
    middle = values[count // 2]
    outer, inner = values[-outer_rank] - middle, values[-inner_rank] - middle
    usual_spacing = (values[3 * count // 4] - values[count // 4]) / (count / 2)
    if inner <= 0 or usual_spacing <= 0:
        return Edge(None, False)
    thinness = (outer - inner) / (inner_rank - outer_rank) / usual_spacing
    # Steps multiply the distance from the median, so that a heavy tail reaches far.
    reach = np.clip(thinness, FEWEST_STEPS, MOST_STEPS) * np.log(outer / inner)
    bound = float(middle) + float(outer) * math.exp(reach) if reach < 20 else math.inf
    return Edge(bound if math.isfinite(bound) else None, bool(thinness < CROWDED))
