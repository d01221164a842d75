"""Regret against known truth, beside the paper's procedure: two causal forests, and the one that looks better.

python -m benchmarks.decisions [--seeds 16]
"""

import argparse

import numpy as np

from benchmarks.runs import decisions, tabulate
from benchmarks.worlds import BIASES, problem
from decision_audit import audit

FIRST_SEED = 100  # the engine's constants were chosen on seeds below this


def regrets(bias: str, seed: int) -> dict:
    world = problem(bias, seed)
    ours, forests = (
        audit(world.request(learner=learner), world.observational, world.experimental) for learner in ("auto", "forest")
    )
    looks = {each.name: each.value.estimate for each in forests.result.candidates}
    chosen = {"paper": (forests, max(("om", "em"), key=looks.get))}
    chosen |= {name: (ours, name) for name in ("om", "em", "combined")}
    chosen["verdict"] = ours, ours.result.verdict.deploy or "nobody"
    return {"bias": bias} | {
        label: world.regret(decisions(source, world.population, name)) for label, (source, name) in chosen.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=16)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    table = tabulate(regrets, [(bias, seed) for bias in BIASES for seed in seeds]).groupby("bias", sort=False).mean()
    ratios = table.drop(columns="paper").div(table.paper, axis=0)
    ratios.loc["geometric mean"] = np.exp(np.log(ratios).mean())
    print("Regret over that of the paper's procedure", ratios.round(2), sep="\n")
