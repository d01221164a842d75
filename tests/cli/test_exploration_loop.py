"""A campaign from a target list with exploration is the next audit's experiment."""

import numpy as np
import pandas as pd
import pytest

from decision_audit.simulate import simulate

COLUMNS = "--id customer --outcome spend --features days_since_order,age,channel --learner forest --top 30%"


def covers(interval, truth):
    """Within three standard errors."""
    return abs(interval["estimate"] - truth) < 3 * (interval["high"] - interval["low"]) / (2 * 1.96)


@pytest.mark.parametrize("design", ["uniform", "targeted"])
def test_the_next_audit_recovers_the_known_effects(cli, design):
    world = simulate(log_rows=4_000, experiment_rows=100, population_rows=20_000, binary=False, seed=1)
    world.observational.to_parquet("log.parquet")
    world.population.to_parquet("customers.parquet")
    first = cli.json(f"audit --log log.parquet --treatment coupon {COLUMNS}")
    cli.json(
        f"targets customers.parquet --audit {first['id']} --candidate om --output list.csv"
        f" --exploration 20% --design {design} --seed 0"
    )

    campaign = world.population.merge(pd.read_csv("list.csv"), on="customer", validate="1:1")
    assert campaign.treat.sum() <= 6_000
    # Those whom the list favours would have spent less anyway, so the campaign is confounded by design.
    untreated = 60 - 2 * world.effect
    noise = np.random.default_rng(0).normal(0, 6, len(campaign))
    campaign["spend"] = untreated + campaign.treat * world.effect + noise
    campaign.to_csv("campaign.csv", index=False)

    second = cli.json(
        f"audit --experiment campaign.csv --treatment treat --probability probability --scores score {COLUMNS}"
    )
    effect, values = second["average_effect"], {each["name"]: each["value"] for each in second["candidates"]}
    top = campaign.score.rank(ascending=False, method="first") <= 6_000
    assert covers(effect["experimental"], world.effect.mean())
    assert covers(values["score"], (world.effect * top).mean())
    assert covers(values["random"], 0.3 * world.effect.mean())
    assert values["score"]["low"] > values["random"]["high"]
    assert not [finding for finding in second["checks"] if finding["severity"] != "info"]

    by_arm = campaign.groupby("treat").spend.mean()
    assert by_arm[True] - by_arm[False] < effect["experimental"]["low"] - 1
