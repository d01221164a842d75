"""`np.searchsorted` for millions of values among a few hundred cuts, several times faster."""

import numpy as np

from decision_audit.arrays import Codes, Floats

CELLS, FEWEST_ROWS = 2**15, 2_000
CHUNK_ROWS = 32_768  # so that the intermediate arrays stay in the cache
UNSURE = 255


def find_bins(cuts: Floats, numbers: Floats) -> Codes:
    """Numbers go to an even grid first. Only those whose cell holds a cut need a search; NaN's bin means nothing."""
    if len(numbers) < FEWEST_ROWS or len(cuts) < 8:
        return np.searchsorted(cuts, numbers).astype(np.uint8)

    def cell(values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.fmax(np.minimum((values - cuts[0]) * scale, CELLS), -1).astype(np.intp) + 1

    scale = CELLS / 2 / (cuts[-1] / 2 - cuts[0] / 2)
    bin_of_cell = np.repeat(np.arange(len(cuts) + 1, dtype=np.uint8), np.diff(cell(cuts), prepend=0, append=CELLS + 2))
    bin_of_cell[cell(cuts)] = UNSURE
    chunks = (numbers[start : start + CHUNK_ROWS] for start in range(0, len(numbers), CHUNK_ROWS))
    bins = np.concatenate([bin_of_cell.take(cell(chunk)) for chunk in chunks])
    unsure = np.flatnonzero(bins == UNSURE)
    bins[unsure] = np.searchsorted(cuts, numbers[unsure])
    return bins
