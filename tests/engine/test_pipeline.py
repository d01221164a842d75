import ctypes

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from decision_audit import audit
from decision_audit.errors import InputError
from decision_audit.simulate import simulate
from tests.engine.worlds import candidate, holds, numbers, run, treats

WORLD = simulate(20_000, 4_000)
OPTIONAL = {"learning_curve", "break_even", "experiment_plan", "diagnostics", "sensitivity", "disagreement"}


def test_an_audit_of_the_simulator_finds_the_truth():
    stages = []
    finished = audit(
        WORLD.request(), WORLD.observational, WORLD.experimental, progress=lambda *step: stages.append(step)
    )
    average = finished.result.average_effect
    assert holds(average.experimental, WORLD.effect.mean())
    assert average.observational_naive.low > 1.5 * WORLD.effect.mean()
    for each in finished.result.candidates:
        assert holds(each.value, np.mean(treats(finished, WORLD.population, each.name) * WORLD.effect))
    best = np.sort(WORLD.effect)[-3_000:].sum()
    assert treats(finished, WORLD.population) @ WORLD.effect > 0.85 * best
    assert [fraction for _, fraction in stages] == sorted({fraction for _, fraction in stages})


@pytest.mark.parametrize(
    ("sources", "absent"),
    [
        (["observational", "experimental"], set()),
        (["observational"], {"learning_curve", "break_even", "disagreement"}),
        (["experimental"], {"break_even", "diagnostics", "sensitivity", "disagreement"}),
    ],
)
def test_a_section_that_does_not_apply_is_null_with_a_reason(sources, absent):
    result = audit(WORLD.request(), **{name: getattr(WORLD, name)[:1_000] for name in sources}).result
    assert {name for name in OPTIONAL if getattr(result, name) is None} == absent
    assert OPTIONAL & result.not_applicable.keys() == absent


@pytest.mark.parametrize("learner", ["auto", "forest"])
def test_the_numbers_depend_on_the_seed_and_not_on_the_threads(learner, monkeypatch):
    def result(threads, seed):
        monkeypatch.setenv("DECISION_AUDIT_THREADS", threads)
        request = WORLD.request(learner=learner, forest={"trees": 20}, seed=seed)
        return audit(request, WORLD.observational[:9_000], WORLD.experimental[:900])

    one = result("1", 0)
    assert numbers(one) == numbers(result("3", 0))
    assert candidate(one, "em") != candidate(result("1", 1), "em")


KINDS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "binary": lambda rng, rows: rng.random(rows) < 0.3,
    "rare": lambda rng, rows: (np.arange(rows) < 2) * 1e6,
    "tiny": lambda rng, rows: rng.normal(size=rows) * 1e-12,
    "wild": lambda rng, rows: rng.standard_cauchy(rows) ** 3 % 1e14,
    "arm": lambda rng, rows: np.arange(rows) % 2,
    "constant": lambda rng, rows: np.ones(rows),
    "empty": lambda rng, rows: np.full(rows, np.nan),
    "infinite": lambda rng, rows: rng.choice([np.inf, -np.inf, 1e308, -1e308, 0], rows),
    "names": lambda rng, rows: [f"n{value}" for value in rng.integers(10**6, size=rows)],
    "dates": lambda rng, rows: pd.date_range("2026-01-01", periods=rows),
}
POLICIES = [
    {"kind": "top_fraction", "fraction": 1},
    {"kind": "top_fraction", "fraction": 0.001},
    {"kind": "threshold", "threshold": -1e9},
    {"kind": "profit", "value": 5, "cost": 0, "budget": 10},
    {"kind": "profit", "value": 5, "cost": 1, "budget": 10, "max_fraction": 0.5},
]


@settings(derandomize=True, max_examples=60, deadline=None, phases=[Phase.generate])
@given(
    st.tuples(st.sampled_from(list(KINDS)), st.sampled_from(list(KINDS)), st.sampled_from(list(KINDS)[:6])),
    st.sampled_from([(50, 0), (0, 50), (60, 200), (300, 50)]),
    st.sampled_from(POLICIES),
    st.sampled_from([{}, {"learner": "forest", "forest": {"trees": 2, "honest": True}}, {"goal": "less"}]),
    st.sampled_from([1, 120, 10**12]),
)
def test_odd_data_gives_a_finite_result_or_a_named_refusal(kinds, sizes, policy, extra, population):
    def table(rows):
        rng = np.random.default_rng(rows)
        columns = {name: KINDS[kind](rng, rows) for name, kind in zip("aby", kinds, strict=True)}
        return pd.DataFrame(columns).assign(t=np.arange(rows) % 2) if rows else None

    try:
        finished = run(*map(table, sizes), policy=policy, population_size=population, **extra)
    except InputError as error:
        assert "`" in error.message
        return
    type(finished.result).model_validate_json(finished.result.model_dump_json())
    people = table(1_000)
    for each in finished.result.candidates:
        assert np.isfinite(finished.score(people, candidate=each.name, extrapolate=True).score).all()


@pytest.mark.parametrize("learner", ["auto", "forest"])
def test_an_audit_on_several_threads_prints_nothing(learner, monkeypatch, capfd):
    monkeypatch.setenv("DECISION_AUDIT_THREADS", "2")
    request = WORLD.request(learner=learner, columns={"features": ["newsletter"]})  # trees run out of splits
    audit(request, WORLD.observational, WORLD.experimental).score(WORLD.observational)
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr() == ("", "")
