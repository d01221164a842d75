"""Users' own scores. A ranking says nothing of the effect's size, so that is learnt out of fold."""

import numpy as np
from pydantic import BaseModel
from scipy.optimize import isotonic_regression

from decision_audit.arrays import Floats
from decision_audit.data.sample import Experiment
from decision_audit.evaluation.contender import PROBE_ROWS, Contender
from decision_audit.fitting.experiment import FOLDS

BANDS = 20


class Calibration(BaseModel):
    """The effect to expect in each band of a score; it never falls as the score rises."""

    edges: list[float]
    effects: list[float]

    def predict(self, scores: Floats) -> Floats:
        edges, effects = np.array(self.edges), np.array(self.effects)
        # A slope far too small to matter keeps the score's own order within a band.
        tilt = np.arctan((scores - np.median(edges)) / (np.ptp(edges) or 1)) * 1e-7 * (np.abs(effects).max() or 1e-9)
        return effects[np.searchsorted(edges, scores)] + tilt


def calibrate(scores: Floats, effects: Floats, weight: Floats) -> Calibration:
    edges = np.unique(np.quantile(scores[:: len(scores) // 100_000 + 1], np.arange(1, BANDS) / BANDS, method="lower"))
    band = np.searchsorted(edges, scores)
    size = np.bincount(band, weight, len(edges) + 1).clip(1e-12)
    means = np.bincount(band, weight * effects, len(edges) + 1) / size
    return Calibration(edges=edges.tolist(), effects=isotonic_regression(means, weights=size).x.tolist())


def calibrated_contender(sample: Experiment, scores: Floats, effects: Floats) -> tuple[Contender, Calibration]:
    fold, held_out, refits = sample.folds(FOLDS), np.empty(len(sample)), []
    for left_out in range(FOLDS):
        rest = fold != left_out
        calibration = calibrate(scores[rest], effects[rest], sample.weight[rest])
        held_out[~rest] = calibration.predict(scores[~rest])
        refits.append(calibration.predict(scores[sample.spread(PROBE_ROWS)]))
    contender = Contender(sample, held_out, fold=fold, refits=np.array(refits))
    return contender, calibrate(scores, effects, sample.weight)
