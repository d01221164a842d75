"""A treated share that shifts down the table, as in a ramp-up that nobody declared.

Nothing is ever adjusted for a row's position: a sound experiment that was sorted by something that happened
afterwards looks the same, and adjusting would erase its effect. This only finds how far the answer would move.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from decision_audit.arrays import Floats, Integers
from decision_audit.fitting.evidence import Evidence

SHIFT_Z, FEWEST_UNITS, MOST_WAVES = 4.5, 25, 64
SORTED = 0.2  # a column is sorted if it steps one way this much less often than it would shuffled
LEAST_MIXED = 0.1  # of the information: a table sorted by arm has no waves that hold both


@dataclass(frozen=True)
class Waves:
    bias: Floats  # (arms, outcomes): each effect as it was estimated, less the same within waves
    beyond_noise: bool


def find_waves(evidence: Evidence) -> Waves | None:
    sample, bias = evidence.sample, np.zeros(evidence.expected.shape[1:])
    if any(map(_is_sorted, sample.outcomes.T)):
        return None
    beyond_noise = False
    for arm in range(1, sample.arm_count):
        rows = np.flatnonzero((sample.arm == 0) | (sample.arm == arm))
        weight, treated = sample.weight[rows], sample.arm[rows] == arm
        chance, control_chance = evidence.probability[rows, arm], evidence.probability[rows, 0]
        contrast = treated - chance / (control_chance + chance)
        if not (wave := _waves(contrast, sample.unit[rows])).any():
            continue
        share = np.bincount(wave, weight * treated) / np.bincount(wave, weight)
        within = contrast - (np.bincount(wave, weight * contrast) / np.bincount(wave, weight))[wave]
        within *= np.minimum(share, 1 - share)[wave] > 0.01
        if weight @ within**2 < LEAST_MIXED * (weight @ contrast**2):
            continue
        gap = weight * contrast / (weight @ (contrast * treated)) - weight * within / (weight @ (within * treated))
        bias[arm] = gap @ evidence.residuals[rows]
        noise = np.sqrt(np.sum(np.bincount(sample.unit[rows], gap * evidence.residuals[rows, 0]) ** 2))
        beyond_noise |= bool(abs(bias[arm, 0]) > 2 * noise)
    return Waves(bias, beyond_noise) if bias.any() else None


def _is_sorted(values: Floats) -> bool:
    steps, shares = np.sign(np.diff(values)), np.unique(values, return_counts=True)[1] / len(values)
    if_shuffled = len(steps) * (1 - shares @ shares) / 2
    return bool(min(np.sum(steps > 0), np.sum(steps < 0)) < SORTED * if_shuffled)


def _waves(contrast: Floats, unit: Integers) -> Integers:
    """Each row's wave, by cutting where the mean shifts most, again and again. Neighbours of a cluster count once."""
    run = np.cumsum(np.r_[0, unit[1:] != unit[:-1]])
    means = np.bincount(run, contrast) / np.bincount(run)
    cuts, unsure = list[int](), [(0, len(means))]
    while unsure and len(cuts) < MOST_WAVES:
        start, end = unsure.pop(0)
        part, before = means[start:end], np.arange(1, end - start)
        if len(part) < 2 * FEWEST_UNITS or not part.std():
            continue
        z = np.abs(np.cumsum(part - part.mean())[:-1]) / part.std() / np.sqrt(before * (1 - before / len(part)))
        # Near the ends a rare arm's count is far from normal.
        margin = max(FEWEST_UNITS, len(part) // 50)
        if z[cut := margin - 1 + int(z[margin - 1 : len(part) - margin].argmax())] > SHIFT_Z:
            cuts.append(start + cut + 1)
            unsure += pairwise((start, cuts[-1], end))
    return np.searchsorted(sorted(cuts), run, side="right")
