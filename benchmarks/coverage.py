"""Do the intervals hold, how wide are they, and how often does clean data raise an alarm?

python -m benchmarks.coverage [--runs 200] [--only revenue]
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.runs import decisions, tabulate
from benchmarks.worlds import BIASES, Problem, problem
from decision_audit import audit

MODELS = ("om", "em", "combined")


def ordinary(seed: int, **settings) -> Problem:
    return problem(BIASES[seed % 5], seed, **{"log_rows": 4_000, "experiment_rows": 2_000} | settings)


def flat(seed: int) -> Problem:
    """One effect for everyone, under a budget: no ranking helps."""
    world = ordinary(seed, binary=False, heterogeneity=0)
    return replace(world, policy={"kind": "top_fraction", "fraction": 0.3})


def clustered(seed: int) -> Problem:
    """Forty stores are randomized, and each has a level of its own."""
    world, rng = ordinary(seed, binary=False, heterogeneity=0), np.random.default_rng(seed)
    people = world.experimental
    store, lift = np.arange(len(people)) % 40, world.effect[0]
    treated = rng.permutation(40)[store] % 2
    outcome = people.outcome + lift * (treated - people.treated) + rng.normal(0, 0.5, 40)[store]
    stores = people.assign(store=store, treated=treated, outcome=outcome)
    return replace(world, experimental=stores, treatment_probability=0.5, policy=flat(seed).policy)


def revenue(seed: int) -> Problem:
    """About 99% zeros; the rest is log-normal with a mean of 100."""
    world, rng = (ordinary(seed, binary=True, log_rows=20_000, experiment_rows=20_000), np.random.default_rng(seed))
    buyers = 0.05

    def spend(table):
        amounts = (rng.random(len(table)) < buyers) * rng.lognormal(np.log(100) - 0.5, 1, len(table))
        return table.assign(outcome=table.outcome * amounts)

    return replace(
        world,
        observational=spend(world.observational),
        experimental=spend(world.experimental),
        effect=100 * buyers * world.effect,
        policy={"kind": "top_fraction", "fraction": 0.3},
    )


WORLDS = {world.__name__: world for world in (ordinary, flat, clustered, revenue)}


def measure(kind: str, seed: int) -> dict:
    world = WORLDS[kind](seed)
    request = world.request()
    if kind == "clustered":
        request["columns"]["cluster"] = "store"
    finished = audit(request, world.observational, world.experimental)
    result, row = finished.result, {"world": kind}
    average = result.average_effect.experimental
    row["average covered"] = average.low <= world.effect.mean() <= average.high
    for each in result.candidates:
        if each.name in MODELS:
            truth = world.value(decisions(finished, world.population, each.name))
            row[f"{each.name} covered"] = each.value.low <= truth <= each.value.high
            row[f"{each.name} error"] = (each.value.estimate - truth) / (average.high - average.low)
            row[f"{each.name} width"] = (each.value.high - each.value.low) / (average.high - average.low)
    row["targets"] = result.verdict.deploy in MODELS
    row["targets clearly"] = row["targets"] and result.verdict.evidence == "clear"
    row["alarm"] = any(finding.severity != "info" for finding in result.checks)
    return row | {"codes": [finding.code for finding in result.checks]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--only", choices=WORLDS, nargs="+", default=list(WORLDS))
    options = parser.parse_args()
    runs = tabulate(measure, [(kind, 1_000 + run) for kind in options.only for run in range(options.runs)])
    table = runs.drop(columns="codes").groupby("world", sort=False).mean()
    for name in MODELS:  # 1 is the narrowest interval that would have covered 95% of these runs
        needed = 2 * runs[f"{name} error"].abs().groupby(runs.world).quantile(0.95)
        table[f"{name} width"] /= needed
    print(table.drop(columns=[f"{name} error" for name in MODELS]).T.round(3))
    print(runs.explode("codes").groupby(["world", "codes"]).size())
