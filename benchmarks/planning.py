"""Backtests `experiment_plan` against never experimenting and against always doubling the experiment.

python -m benchmarks.planning [--seeds 16]

Each strategy's experiment is really run, the audit repeated, and its verdict applied to everyone left.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.runs import decisions, tabulate
from benchmarks.worlds import BIASES, problem
from decision_audit import audit
from decision_audit.schema.targets import ScoreRequest


def earnings(bias: str, seed: int) -> dict:
    world = problem(bias, seed, log_rows=15_000)
    population = int(np.random.default_rng(seed).choice([30_000, 200_000, 1_000_000]))
    collected = world.experimental.assign(chance=world.treatment_probability)
    request = world.request(experimental={"treatment_probability": "chance"})
    first = audit(request | {"population_size": population}, world.observational, collected)

    def worth(finished) -> float:
        deploy = finished.result.verdict.deploy or "nobody"
        return world.value(decisions(finished, world.population, deploy))

    def after(size: int, chances) -> float:
        """The gain over never experimenting, per 1,000 people, in standard deviations of the effect."""
        if not size:
            return 0.0
        more = world.recruit(size, chances)
        second = audit(request, world.observational, pd.concat([collected, more]))
        total = size * world.value(chances(world.population)) + (population - size) * worth(second)
        return 1_000 * (total / population - worth(first)) / world.effect.std()

    def evenly(share: float, table: pd.DataFrame) -> np.ndarray:
        return np.full(len(table), share)

    def targeted(table: pd.DataFrame) -> np.ndarray:
        design = ScoreRequest(candidate="combined", exploration=plan.targeted.exploration, design="targeted")
        return first.scorer.score(table, design).rows["probability"].to_numpy()

    plan, per_thousand = first.result.experiment_plan, 1_000 / population / world.effect.std()
    usual_share = world.policy.get("fraction", world.treatment_probability)
    return {
        "population": population,
        "doubling": after(len(collected), partial(evenly, usual_share)),
        "plan": after(plan.size, partial(evenly, plan.treated_share)),
        "plan, forecast": plan.expected_net_gain * per_thousand,
        "targeted": after(plan.targeted.size, targeted) if plan.targeted else 0.0,
        "targeted, forecast": plan.targeted.expected_net_gain * per_thousand if plan.targeted else 0.0,
        "chance_pays": plan.chance_pays,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=16)
    runs = tabulate(earnings, [(bias, 200 + seed) for bias in BIASES for seed in range(parser.parse_args().seeds)])
    gains = runs.drop(columns="chance_pays").assign(**{"plan − doubling": runs.plan - runs.doubling})
    print("Gain over never experimenting, per 1,000 people, in standard deviations of the effect")
    overall = gains.drop(columns="population").agg(["mean", "sem"])
    print(pd.concat([gains.groupby("population").mean(), overall]).round(1).to_string())
    advised = runs.dropna()
    print(f"advised {len(advised)} of {len(runs)}: paid in {(advised.plan > 0).mean():.0%}, ", end="")
    print(f"forecast {advised.chance_pays.mean():.0%}")
