import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decision_audit.errors import InputError
from decision_audit.targets.selection import Limits, explore, select

people = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=60)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(people, st.none() | st.integers(0, 60), st.none() | st.floats(0.1, 30), st.sampled_from([0, 0.05, 0.5]))
def test_no_limit_is_exceeded_despite_ties_and_flips(rows, headcount, budget, exploration):
    priority, cost = np.array(rows, float).T
    limits, rng = Limits(headcount, budget, cost / 10), np.random.default_rng(0)
    treat = select(priority, np.ones(len(rows), bool), limits, rng)
    assert treat.all() or not treat.any() or priority[treat].min() >= priority[~treat].max()
    if budget is None:
        assert treat.sum() == min(len(rows), len(rows) if headcount is None else headcount)
    if exploration:
        try:
            treat, chance = explore(priority, treat, limits, exploration, True, rng)
        except InputError:
            assert headcount == 0 or budget <= 2 * limits.cost.max()
            return
        assert ((chance > 0) & (chance < 1)).all()
    assert headcount is None or treat.sum() <= headcount
    assert budget is None or limits.cost[treat].sum() <= budget + 1e-12


@pytest.mark.parametrize("targeted", [False, True])
def test_the_stated_probability_is_how_often_a_row_is_treated(targeted):
    priority, rng = np.arange(100.0), np.random.default_rng(0)
    limits = Limits(30, None, np.zeros(100))
    draws = [explore(priority, priority >= 70, limits, 0.1, targeted, rng) for _ in range(1_500)]
    chance = draws[0][1]
    assert np.mean([treat for treat, _ in draws], axis=0) == pytest.approx(chance, abs=0.045)
    assert np.abs(chance - (priority >= 70)).mean() == pytest.approx(0.1, abs=0.01)
    assert (chance[69] > 5 * chance[0]) == targeted


def test_ties_are_drawn_rather_than_taken_in_row_order():
    treat = select(np.zeros(1_000), np.ones(1_000, bool), Limits(300, None, np.zeros(1_000)), np.random.default_rng(0))
    assert 120 < treat[:500].sum() < 180
