"""Targeting problems with known effects that vary in shape, size, outcome and kind of confounding."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

SHAPES = ("linear", "rules", "waves", "sparse")
BIASES = ("none", "constant", "baseline", "foreign", "opposed")
NUMERIC, LEVELS = 12, 6

Surface = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Problem:
    observational: pd.DataFrame
    experimental: pd.DataFrame
    population: pd.DataFrame
    effect: np.ndarray
    treatment_probability: float
    policy: dict
    recruit: Callable[[int, Callable[[pd.DataFrame], np.ndarray]], pd.DataFrame]  # a further experiment

    def request(self, **overrides) -> dict:
        return {
            "experimental": {"treatment_probability": self.treatment_probability},
            "columns": {"treatment": "treated", "outcome": "outcome", "features": list(self.population)},
            "policy": self.policy,
        } | overrides

    def value(self, treat: np.ndarray) -> float:
        return float(np.mean(treat * (self.effect - self.policy.get("threshold", 0))))

    def regret(self, treat: np.ndarray) -> float:
        """Value lost against the best policy, in standard deviations of the effect."""
        if "fraction" in self.policy:
            best = np.argsort(np.argsort(-self.effect)) < self.policy["fraction"] * len(self.effect)
        else:
            best = self.effect > self.policy["threshold"]
        return (self.value(best) - self.value(treat)) / self.effect.std()


def people(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Correlated numbers, then one category's code."""
    x = rng.normal(size=(rows, NUMERIC))
    x[:, 1:] = 0.9 * x[:, 1:] + 0.45 * x[:, :-1]
    x[:, 9:] = np.where(x[:, 9:] > 0.3, 1.2, -0.8)
    return np.column_stack([x, rng.integers(LEVELS, size=rows)])


def as_table(x: np.ndarray) -> pd.DataFrame:
    shown = np.column_stack([np.exp(x[:, :3]), x[:, 3:NUMERIC]]).astype("float32")
    return pd.DataFrame(shown).add_prefix("x").assign(region=np.array(list("ABCDEF"))[x[:, -1].astype(int)])


def surface(rng: np.random.Generator, shape: str) -> Surface:
    """A random function of the features with mean 0 and variance 1."""
    order, weights, cuts = rng.permutation(NUMERIC), rng.normal(size=NUMERIC), rng.uniform(-0.7, 0.7, NUMERIC)
    by_region = rng.normal(size=LEVELS) * rng.choice([0, 0.4])

    def raw(table: np.ndarray) -> np.ndarray:
        x = table[:, order]
        if shape == "linear":
            numeric = x @ weights / 3
        elif shape == "rules":
            above = x > cuts
            numeric = sum(2 * weights[i] * above[:, i] * ~above[:, i + 1] for i in (0, 2, 4))
            numeric = numeric + 2 * above[:, 0] * above[:, 3] * above[:, 6]
        elif shape == "waves":
            numeric = np.sin(1.2 * x[:, 0] + 0.7 * x[:, 1]) + 0.4 * x[:, 2] * x[:, 3] + 0.4 * weights[4] * x[:, 4]
        else:
            numeric = np.maximum(x[:, 0], cuts[0]) + weights[1] * np.exp(-(x[:, 1] ** 2))
        return numeric + by_region[table[:, -1].astype(int)]

    sample = raw(people(rng, 20_000))
    return lambda table: (raw(table) - sample.mean()) / sample.std()


def problem(
    bias: str,
    seed: int,
    *,
    log_rows: int | None = None,
    experiment_rows: int | None = None,
    binary: bool | None = None,
    heterogeneity: float = 1.0,
    population_rows: int = 10_000,
) -> Problem:
    """What is not given is drawn from the seed. A hidden yes/no trait drives treatment and outcome."""
    rng = np.random.default_rng([seed, *bias.encode()])
    base, lift, foreign, habit = (surface(rng, SHAPES[(seed + shift) % 4]) for shift in (1, 0, 2, 3))
    binary = rng.random() < 0.35 if binary is None else binary
    drawn_sizes = rng.choice([8_000, 25_000, 60_000]), rng.choice([600, 2_000, 6_000]) * (3 if binary else 1)
    probability, treated_lean = rng.choice([0.3, 0.5, 0.7]), rng.choice([-1.0, 0.0, 1.0])
    tied_to_base, aimed_at_lift = rng.choice([0, 0.5]), rng.choice([0, 0.4])

    def gain(x: np.ndarray) -> np.ndarray:
        return 0.2 + heterogeneity * 0.3 * (lift(x) + tied_to_base * base(x))

    def untreated(x: np.ndarray, hidden: np.ndarray | float) -> np.ndarray:
        strength = {
            "none": lambda: 0,
            "constant": lambda: 0.8,
            "baseline": lambda: 0.6 + 0.6 * base(x),
            "foreign": lambda: 0.5 + 0.8 * foreign(x),
            "opposed": lambda: 0.3 - 1.1 * lift(x),
        }[bias]()
        return base(x) + strength * (hidden - 0.5)

    def link(index: np.ndarray) -> np.ndarray:
        return expit(index - 1.8) if binary else index

    def observe(x: np.ndarray, hidden: np.ndarray, chance: np.ndarray | float) -> pd.DataFrame:
        treated = (rng.random(len(x)) < chance).astype(int)
        mean = link(untreated(x, hidden) + treated * gain(x))
        outcome = (rng.random(len(x)) < mean).astype(int) if binary else mean + rng.standard_t(6, len(x))
        return as_table(x).assign(treated=treated, outcome=outcome)

    def draw(rows: int, randomized: bool) -> pd.DataFrame:
        x, hidden = people(rng, rows), rng.integers(2, size=rows)
        choice = treated_lean + 0.5 * habit(x) + aimed_at_lift * lift(x) + 2.2 * (hidden - 0.5)
        return observe(x, hidden, probability if randomized else expit(choice))

    def recruit(rows: int, chances: Callable[[pd.DataFrame], np.ndarray]) -> pd.DataFrame:
        x = people(rng, rows)
        chance = chances(as_table(x))
        return observe(x, rng.integers(2, size=rows), chance).assign(chance=chance)

    x = people(rng, population_rows)
    effect = np.mean([link(untreated(x, u) + gain(x)) - link(untreated(x, u)) for u in (0, 1)], axis=0)
    policy = {"kind": "top_fraction", "fraction": float(rng.choice([0.1, 0.3, 0.5]))}
    if rng.random() < 0.5:
        policy = {"kind": "threshold", "threshold": float(effect.mean() + rng.uniform(-0.7, 0.7) * effect.std())}
    log = draw(log_rows or drawn_sizes[0], randomized=False)
    experiment = draw(experiment_rows or drawn_sizes[1], randomized=True)
    return Problem(log, experiment, as_table(x), effect, float(probability), policy, recruit)
