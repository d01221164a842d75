"""The yes-or-no questions that a rule may ask: round cut points, and short lists of levels."""

import datetime
from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Codes, Floats, Mask
from decision_audit.data.features import MISSING, RARE, Feature
from decision_audit.names import listing

QUANTILES, WINDOW = np.arange(1, 25) / 25, 0.02
MOST_LISTED = 8
EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Question:
    """Is the number at most `at_most`, or the code among `also`?"""

    feature: int
    at_most: float | None = None
    cut: int = -1  # the audit's bin that comes nearest to `at_most`
    also: tuple[int, ...] = ()

    def holds(self, x: Codes) -> Mask:
        yes = np.arange(MISSING + 2) <= self.cut
        yes[list(self.also)] = True
        return yes.take(x[:, self.feature], mode="clip")

    def in_words(self, feature: Feature, *, yes: bool) -> str:
        name = f"`{feature.name}`"
        if feature.kind == "text":
            levels = listing(map(feature.show_level, sorted(self.also)), MOST_LISTED, "or")
            return f"{name} is {'not ' * (not yes)}{levels.replace('`missing`', 'missing')}"
        if self.at_most is None:
            return f"{name} is {'missing' if yes else 'known'}"
        gaps = " or missing" * (feature.fill == MISSING and yes == bool(self.also))
        if feature.cuts == [0.5]:
            return f"{name} is {0 if yes else 1}{gaps}"
        shown = feature.show_number(self.at_most) if feature.kind == "date" else f"{self.at_most:.10g}"
        return f"{name} {'≤' if yes else '>'} {shown}{gaps}"


def about_number(index: int, feature: Feature, numbers: Floats) -> list[Question]:
    known = np.sort(numbers[np.isfinite(numbers)])
    gaps = [(), (MISSING,)] if feature.fill == MISSING else [()]
    questions = [Question(index, also=also) for also in gaps[1:]]
    if not len(known):
        return questions
    lows, highs = (np.quantile(known, QUANTILES + side * WINDOW, method="lower") for side in (-1, 1))
    points = np.unique([_roundest(low, high, feature) for low, high in zip(lows, highs, strict=True)])
    points = points[(points >= known[0]) & (points < known[-1])]
    cuts = feature.bin(known[np.searchsorted(known, points, side="right") - 1])
    by_cut = dict(zip(cuts.tolist(), points.tolist(), strict=True))
    return questions + [Question(index, point, cut, also) for cut, point in by_cut.items() for also in gaps]


def about_text(index: int, column: Codes, preference: Floats, share: Floats) -> list[Question]:
    """The levels that the model likes most and least, one more at a time, and each of a few by itself."""
    size = np.bincount(column, share)[: MISSING + 1]
    codes = np.array([code for code in np.flatnonzero(size) if code != RARE], int)
    ranked = codes[np.argsort(np.bincount(column, share * preference)[codes] / size[codes], kind="stable")].tolist()
    lists = {tuple(sorted(end[:count])) for end in (ranked, ranked[::-1]) for count in range(1, MOST_LISTED + 1)}
    lists |= {(code,) for code in ranked} if len(ranked) <= MOST_LISTED else set()
    return [Question(index, also=also) for also in sorted(lists, key=lambda also: (len(also), also)) if also]


def _roundest(low: float, high: float, feature: Feature) -> float:
    """The number between the two with the fewest digits; of dates, the end of a month if there is one."""
    if feature.kind == "date":
        month_end = ((EPOCH + datetime.timedelta(days=int(high) + 1)).replace(day=1) - EPOCH).days - 1
        return month_end if month_end >= low else float(np.floor(high))
    if low <= 0 <= high:
        return 0.0
    top = int(np.floor(np.log10(max(abs(low), abs(high)))))
    for step in (multiple * 10.0**power for power in range(top, top - 6, -1) for multiple in (5, 1)):
        if low <= (point := float(f"{np.round((low / 2 + high / 2) / step) * step:.10g}")) <= high:
            return point
    return float(high)
