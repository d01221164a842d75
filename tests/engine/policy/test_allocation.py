import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linprog

from decision_audit.deployment.exact import explore
from decision_audit.errors import InputError
from decision_audit.policy import allocation
from decision_audit.policy.allocation import allocate
from decision_audit.policy.draws import draw, top_up
from decision_audit.policy.problem import Problem
from decision_audit.schema.targets import ScoreRequest


def problem(profit, limits, fills=False):
    """`profit` and each limit's use are (people, treated arms)."""
    profit = np.asarray(profit, float)
    amounts = [
        np.pad(np.broadcast_to(each, profit.shape), [(0, 0), (1, 0)]) for each in (profit, *(use for use, _ in limits))
    ]
    return Problem(
        amounts[0],
        [1.0 * use for use in amounts[1:]],
        np.array([most for _, most in limits], float),
        np.ones(len(profit)),
        fills,
    )


def random_problem(seed, rows, arms, limits, kinds=None, fills=False):
    rng = np.random.default_rng(seed)
    like = rng.integers(kinds, size=rows) if kinds else np.arange(rows)
    size = (kinds or rows, arms)
    profit, cost, harm = rng.normal(0.5, 1, size)[like], rng.uniform(0, 2, size)[like], rng.normal(0.5, 1, size)[like]
    every = [(1, int(0.4 * rows)), (cost, 0.25 * rows), (harm, 0.02 * rows)]
    return problem(profit, [every[index] for index in limits], fills)


def by_linprog(asked):
    rows, arms = asked.profit[:, 1:].shape
    uses = [sparse.csr_array(use[:, 1:].reshape(1, -1)) for use in asked.uses]
    limits = sparse.vstack([sparse.kron(sparse.eye(rows), np.ones((1, arms))), *uses])
    filled = {"A_eq": uses[0], "b_eq": asked.most[:1]} if asked.fills else {}
    return linprog(-asked.profit[:, 1:].ravel(), limits, np.r_[np.ones(rows), asked.most], **filled)


@pytest.mark.parametrize(
    ("limits", "best", "profit"),
    [
        ([], "BAB", 8),
        ([([1, 3], 2)], "AA-", 5),
        ([([1, 3], 5)], "AAB", 7),
        ([(1, 1)], "B--", 4),
        ([([1, 3], 4)], "BA-", 6),  # the linear program splits a person here, and what that leaves is topped up
    ],
)
def test_three_people_and_two_arms_by_hand(limits, best, profit):
    asked = problem(np.array([[4, 7], [3, 4], [0.5, 5]]) - [1, 3], limits)
    arm = draw(asked, allocate(asked), np.random.default_rng(0))
    top_up(asked, arm)
    assert ("".join("-AB"[each] for each in arm), asked.total(asked.profit, arm)) == (best, profit)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(0, 999), st.integers(1, 5), st.sets(st.integers(0, 2), min_size=1), st.sampled_from([None, 3, 20]))
def test_it_earns_what_linprog_does(seed, arms, limits, kinds):
    asked = random_problem(seed, 120, arms, sorted(limits), kinds)
    chances = allocate(asked).chances
    assert np.sum(chances * asked.profit) == pytest.approx(-by_linprog(asked).fun, rel=1e-6, abs=1e-6)
    assert (asked.used(chances) <= asked.most + 1e-6).all()


@pytest.mark.parametrize("limits", [[0], [0, 2]])
def test_a_quota_is_filled_even_at_a_loss(limits):
    asked = random_problem(0, 200, 2, limits, fills=True)
    asked.profit[:, 1:] -= 3
    assert np.sum(allocate(asked).chances * asked.profit) == pytest.approx(-by_linprog(asked).fun)


def test_prices_are_linprogs_dual_values_and_decide_each_row_alone():
    asked = random_problem(1, 500, 3, [0, 1, 2])
    found = allocate(asked)
    assert found.prices == pytest.approx(-by_linprog(asked).ineqlin.marginals[-3:], abs=1e-4)
    assert np.sum(asked.best(found.prices) != found.arm) <= 3


@pytest.mark.parametrize("kinds", [None, 7])
@pytest.mark.parametrize("limits", [[0], [1], [2], [0, 1], [0, 1, 2]])
def test_a_large_table_gets_the_same_answer_through_its_pilot(limits, kinds, monkeypatch):
    asked = random_problem(2, 20_000, 3, limits, kinds, fills=limits == [0])
    quick = np.sum(allocate(asked).chances * asked.profit)
    monkeypatch.setattr(allocation, "DIRECT_ROWS", 10**9)
    assert quick == pytest.approx(np.sum(allocate(asked).chances * asked.profit), rel=1e-7)


@pytest.mark.parametrize("limits", [[0, 1], [0, 1, 2]])
def test_a_wrong_guess_that_several_limits_bind_changes_nothing(limits):
    asked = random_problem(3, 300, 3, limits)
    asked.most[1:] = 1e6
    guessed, plain = allocation._solve(asked, several_bind=True), allocate(asked)
    assert np.array_equal(guessed.chances, plain.chances) and np.array_equal(guessed.prices, plain.prices)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(0, 999),
    st.integers(1, 60),
    st.integers(1, 4),
    st.sets(st.integers(0, 2)),
    st.sampled_from([None, 1, 4]),
    st.sampled_from([0, 0.05, 0.5]),
)
def test_no_limit_is_exceeded_despite_ties_and_flips(seed, rows, arms, limits, kinds, exploration):
    asked, rng = random_problem(seed, rows, arms, sorted(limits), kinds), np.random.default_rng(0)
    found = allocate(asked)
    top_up(asked, arm := draw(asked, found, rng))
    if exploration:
        try:
            request = ScoreRequest(exploration=exploration, design="targeted")
            arm, chances = explore(asked, arm, asked.contest(found.prices)[2], request, rng)
        except InputError:
            assert limits
            return
        assert (chances > 0).all() and np.allclose(chances.sum(axis=1), 1)
    assert (asked.used(np.eye(arms + 1)[arm]) <= asked.most + 1e-9).all()


@pytest.mark.parametrize(
    ("arms", "limits", "design"), [(1, [0], "uniform"), (1, [0], "targeted"), (3, [0, 1], "uniform")]
)
def test_the_stated_chances_are_how_often_a_row_gets_each_arm(arms, limits, design):
    asked, rng = random_problem(0, 200, arms, limits), np.random.default_rng(0)
    found, request = allocate(asked), ScoreRequest(exploration=0.15, design=design)
    decided, lead = draw(asked, found, rng), asked.contest(found.prices)[2]
    lists = [explore(asked, decided, lead, request, rng) for _ in range(700)]
    chances = lists[0][1]
    assert np.mean([np.eye(arms + 1)[arm] for arm, _ in lists], axis=0) == pytest.approx(chances, abs=0.065)
    flips = 1 - chances[np.arange(200), decided]
    assert flips.mean() == pytest.approx(0.15, abs=0.04)
    assert (flips[lead.argmin()] > 5 * flips[lead.argmax()]) == (design == "targeted")


def test_ties_are_drawn_rather_than_taken_in_row_order():
    asked = problem(np.ones((1_000, 1)), [(1, 300)])
    arm = draw(asked, allocate(asked), np.random.default_rng(0))
    assert arm.sum() == 300
    assert 120 < arm[:500].sum() < 180
