import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_audit.data.binning import find_bins


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sets(st.floats(allow_nan=False, allow_infinity=False), min_size=8, max_size=253))
def test_bins_are_those_of_a_binary_search(distinct):
    cuts = np.array(sorted(distinct))
    with np.errstate(all="ignore"):
        near = [cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), cuts[1:] / 2 + cuts[:-1] / 2]
    numbers = np.resize(np.concatenate([*near, [np.inf, -np.inf, 0]]), 40_000)
    assert (find_bins(cuts, numbers) == np.searchsorted(cuts, numbers)).all()
