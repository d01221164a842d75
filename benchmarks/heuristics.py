"""How often the four tests pass a useless ranking and fail a useful one: python -m benchmarks.heuristics"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.worlds import BIASES, SHAPES, as_table, people, problem, surface
from decision_audit import audit
from decision_audit.schema.targets import ScoreRequest

POLICY = {"kind": "top_fraction", "fraction": 0.3}
# A ranking's worth is its true lead over random, as a share of the best ranking's lead.
USELESS, USEFUL = 0.1, 0.5


class World(NamedTuple):
    family: str
    observational: pd.DataFrame
    population: pd.DataFrame
    effect: np.ndarray


def latent_choice(seed: int, rows: int) -> World:
    """The paper's section 5.1: treated if U > 0, and both baseline and effect are linear in U."""
    rng = np.random.default_rng([seed, 51])
    habit, base, lift = (surface(rng, SHAPES[(seed + shift) % 4]) for shift in (0, 1, 2))
    lean, spread = rng.choice([-1.0, 0.0, 1.0]), rng.uniform(0.2, 0.7)
    baseline_slope, effect_slope = rng.choice([-1, 1], 2) * rng.uniform([0.2, 0.02], [2.5, 0.4])
    # Where the features act along `habit` against the effect's slope, moderation is inconsistent.
    along, apart = rng.uniform(-0.2, 0.2), rng.choice([0, 0.1, 0.25])

    def effect(x: np.ndarray, u: np.ndarray) -> np.ndarray:
        return 0.2 + effect_slope * u + along * habit(x) + apart * lift(x)

    x, population = people(rng, rows), people(rng, 10_000)
    u = lean + spread * habit(x) + rng.normal(size=rows)
    outcome = baseline_slope * u + 0.5 * base(x) + (u > 0) * effect(x, u) + rng.normal(size=rows)
    log = as_table(x).assign(treated=(u > 0).astype(int), outcome=outcome)
    truth = effect(population, lean + spread * habit(population))
    return World("section 5.1 model", log, as_table(population), truth)


def worlds(count: int, rows: int) -> Iterator[World]:
    for seed in range(count):
        for bias in BIASES:
            family = "no hidden confounder" if bias == "none" else "hidden yes/no trait"
            drawn = problem(bias, seed, log_rows=rows, experiment_rows=100)
            yield World(family, drawn.observational, drawn.population, drawn.effect)
        for offset in range(3):
            yield latent_choice(3 * seed + offset, rows)


def worth(world: World, scores: np.ndarray) -> float:
    def lead(ranking: np.ndarray) -> float:
        top = np.argsort(-ranking, kind="stable")[: int(POLICY["fraction"] * len(ranking))]
        return world.effect[top].mean() - world.effect.mean()

    return lead(scores) / lead(world.effect)


def measure(world: World) -> dict:
    columns = {"treatment": "treated", "outcome": "outcome", "features": list(world.population)}
    done = audit({"columns": columns, "policy": POLICY}, world.observational)
    scores = done.scorer.score(world.population, ScoreRequest(candidate="om")).rows["score"].to_numpy()
    tests = done.result.diagnostics
    row = {"family": world.family, "worth": worth(world, scores), "outcome": tests.outcome}
    return row | {test.name: test.outcome for test in tests.tests}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=75, help="each gives eight worlds")
    parser.add_argument("--rows", type=int, default=20_000)
    options = parser.parse_args()
    table = pd.DataFrame(map(measure, worlds(options.seeds, options.rows)))
    table["ranking"] = pd.cut(table.worth, [-np.inf, USELESS, USEFUL, np.inf], labels=["useless", "weak", "useful"])
    print(pd.crosstab([table.family, table.ranking], table.outcome, margins=True).to_string())
    for test in ["outcome", *table.columns[3:7]]:
        rates = pd.crosstab(table.ranking, table[test], normalize="index")
        print(f"\n{(100 * rates).round().to_string()}")


if __name__ == "__main__":
    main()
