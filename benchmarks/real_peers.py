"""The verdict against a data scientist's own models, on held-out rows of public experiments.

python -m benchmarks.real_peers DATA_FOLDER [--splits 16]

Each split holds out 40% of a file to judge on. Of the rest, a third is the experiment and two thirds are made into a
confounded log. Every method picks the top 30% of the held-out rows, and its lead is what that earns over a random 30%.
"""

import argparse
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.peers import boosted, peer_effects
from benchmarks.runs import tabulate
from decision_audit import audit

FRACTION, MOST_EXPERIMENT, MOST_LOG = 0.3, 10_000, 40_000
SHOPPER = ["recency", "history", "mens", "womens", "zip_code", "newbie", "channel"]
VOTER = ["sex", "yearofbirth", "hhsize", "primary2004"]


@dataclass(frozen=True)
class Case:
    file: str
    treatment: str
    arms: tuple  # the control's label, and the treated arm's
    outcome: str
    features: list[str] | None = None  # by default, every other column
    cluster: str | None = None


CASES = {
    "Hillstrom, men's e-mail": Case("hillstrom", "segment", ("No E-Mail", "Mens E-Mail"), "visit", SHOPPER),
    "Hillstrom, women's e-mail": Case("hillstrom", "segment", ("No E-Mail", "Womens E-Mail"), "visit", SHOPPER),
    "Social pressure": Case("social_pressure", "messages", ("Control", "Neighbors"), "primary2006", VOTER),
    "Criteo": Case("criteo_10k", "treatment", (0, 1), "visit", [f"f{number}" for number in range(12)]),
    "Schools": Case("schools", "treatment", (0, 1), "outcome.test.score", cluster="school"),
}


@cache
def read(folder: Path, title: str) -> tuple[pd.DataFrame, list[str]]:
    """With `gain`, an unbiased and noisy effect for each row, which only the judge reads."""
    case = CASES[title]
    raw = pd.read_csv(folder / f"{case.file}.csv.gz")
    raw = raw[raw[case.treatment].isin(case.arms)].reset_index(drop=True)
    features = case.features or list(raw.columns.difference([case.treatment, case.outcome, case.cluster]))
    table = raw[features].assign(
        t=1 * (raw[case.treatment] == case.arms[1]),
        y=raw[case.outcome],
        unit=raw[case.cluster] if case.cluster else raw.index,
    )
    numbers, contrast = pd.get_dummies(table[features]).to_numpy(float), table.t - table.t.mean()
    expected = cross_val_predict(boosted(), numbers, table.y, groups=table.unit, cv=GroupKFold(3))
    return table.assign(residual=table.y - expected, gain=(table.y - expected) * contrast / contrast.var()), features


def split(table: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The experiment, the log and the held-out rows.

    A hidden trait, which is the outcome's residual plus noise, confounds the log: rows are likelier to be kept where
    they are high in it and treated, or low in it and not.
    """
    rng = np.random.default_rng(seed)
    unit = pd.factorize(table.unit)[0]
    place = rng.permutation(unit.max() + 1)[unit] / (unit.max() + 1)
    table = table.assign(place=place).sort_values("place", kind="stable")
    experiment, log = table.query("place < 0.2")[:MOST_EXPERIMENT], table.query("0.2 <= place < 0.6")
    trait = 0.15 * log.residual / log.residual.std() + rng.normal(size=len(log))
    kept = trait * (2 * log.t - 1) + rng.normal(size=len(log)) > -1
    return experiment, log[kept][:MOST_LOG], table.query("place >= 0.6")


def lead(scores: np.ndarray, gain: np.ndarray) -> float:
    """Per person. Tied scores share the places that are left."""
    cut = np.quantile(scores, 1 - FRACTION, method="lower")
    chance = (scores > cut) + (scores == cut) * (FRACTION - np.mean(scores > cut)) / np.mean(scores == cut)
    return float(np.mean((chance - FRACTION) * gain))


def verdict_scores(experiment: pd.DataFrame, log: pd.DataFrame | None, people: pd.DataFrame) -> np.ndarray:
    columns = {"treatment": "t", "outcome": "y", "features": list(people), "cluster": "unit"}
    finished = audit({"columns": columns, "policy": {"kind": "top_fraction", "fraction": FRACTION}}, log, experiment)
    if finished.result.verdict.deploy in (None, "random", "nobody"):
        return np.zeros(len(people))
    with warnings.catch_warnings(action="ignore"):
        listed = finished.score(people)
    return listed.score.where(listed.covered, listed.score.min() - 1).to_numpy()


def leads(folder: Path, title: str, seed: int) -> dict:
    """By whether the log is used, and by method."""
    table, features = read(folder, title)
    experiment, log, judges = split(table, seed)
    scores = peer_effects(experiment, log, judges[features])
    for has_log, each in scores.items():
        each["Verdict"] = verdict_scores(experiment, log if has_log else None, judges[features])
    gain = judges.gain.to_numpy()
    return {(has_log, name): lead(each, gain) for has_log in scores for name, each in scores[has_log].items()}


def summary(title: str, runs: pd.DataFrame) -> list[dict]:
    """Per 1,000 people. The best peer is picked for each row after the fact, which flatters it."""
    rows, runs = [], runs.set_axis(pd.MultiIndex.from_tuples(runs.columns), axis=1)
    for has_log in (False, True):
        peers = 1_000 * runs[has_log]
        verdict, best = peers.pop("Verdict"), peers.mean().idxmax()
        rows.append(
            {
                "data": title,
                "log": has_log,
                "verdict": verdict.mean(),
                "best peer": best,
                "its lead": peers[best].mean(),
            }
            | {"error of the gap": (verdict - peers[best]).sem()}
            | peers.mean().to_dict()
        )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--splits", type=int, default=16)
    options, rows = parser.parse_args(), []
    for title in CASES:
        rows += summary(title, tabulate(leads, [(options.data, title, seed) for seed in range(options.splits)]))
    table = pd.DataFrame(rows)
    ratios = table.drop(columns=["data", "best peer", "error of the gap", "log"]).div(table["its lead"], axis=0)
    print(table.round(2).to_string(index=False), "Mean lead over the best peer's, by log", sep="\n")
    print(ratios.groupby(table.log).mean().drop(columns="its lead").T.round(2))
