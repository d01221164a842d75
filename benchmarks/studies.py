"""The paper's studies on public data: python -m benchmarks.studies DATA_FOLDER [acic] [hillstrom] ..."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from decision_audit import audit
from decision_audit.schema.base import Interval
from decision_audit.studies.run import study

TABLE_1 = np.array([96, 839, 3_641, 1_671, 1_564]) / 7_700
EXPERIMENTS = {
    "hillstrom": {
        "columns": {
            "treatment": "segment",
            "control": "No E-Mail",
            "treated": "Womens E-Mail",
            "outcome": "visit",
            "features": ["recency", "history", "mens", "womens", "zip_code", "newbie", "channel"],
        },
        "confounder": "recency",
        "strengths": [0, -0.1, -0.2, -0.4],  # recent buyers visit more, so this flatters the e-mail
    },
    "social_pressure": {
        "columns": {
            "treatment": "messages",
            "control": "Control",
            "treated": "Neighbors",
            "outcome": "primary2006",
            "features": ["sex", "yearofbirth", "primary2004", "hhsize"],
        },
        "confounder": "primary2004",
    },
}


def acic(folder: Path, options: argparse.Namespace) -> None:
    people = pd.read_parquet(folder / "acic2016/covariates.parquet")
    draws = pd.read_parquet(folder / "acic2016/simulations.parquet")
    draws = draws[(draws.replication <= options.replications) & (draws.setting <= options.settings)]
    table = draws.join(people, on="person").assign(name=draws.groupby(["replication", "setting"]).ngroup())
    columns = {"treatment": "z", "features": list(people), "data_set": "name"}
    columns |= {"untreated_outcome": "y0", "treated_outcome": "y1", "untreated_mean": "mu0", "treated_mean": "mu1"}
    request = {
        "design": {"kind": "potential_outcomes", "columns": columns, "training_rows": 4_000},
        "learner": options.learner,
        "forest": {"trees": 48, "leaf_size": 5, "centred": False, "honest": options.honest},
    }
    result = study(request, table).potential_outcomes
    print(f"OM at least as good, % of {result.data_sets} data sets, by α: {result.biases}")
    for size in reversed(result.experiment_sizes):
        shares = [cell.om_at_least_as_good.estimate for cell in result.grid if cell.experiment_size == size]
        print(f"  EM on {size:>5,} rows", *(f"{100 * share:6.1f}" for share in shares))
    print("  Table 1, row 1  ", *(f"{100 * share:6.1f}" for share in TABLE_1))
    for column in result.break_even:
        print(f"  α {column.bias:4}: {column.cases}, break-even ratio {column.ratio}")


def selection(folder: Path, name: str, options: argparse.Namespace) -> None:
    design = {"kind": "selection", "splits": options.splits} | EXPERIMENTS[name]
    result = study({"design": design}, pd.read_csv(folder / f"{name}.csv.gz"))
    print(result.summary, "All figures are per 1,000 people.")
    for point in result.selection.points:
        print(f"  strength {point.strength}: log of {point.log_rows:,}, experiment of {point.experiment_rows:,}")
        figures = {"true": point.true_effect, "naive": point.naive_effect} | point.values | point.differences
        print("   ", "; ".join(f"{label} {per_thousand(interval)}" for label, interval in figures.items()))


def per_thousand(value: Interval) -> str:
    return f"{1_000 * value.estimate:.1f} ± {1_000 * (value.high - value.estimate):.1f}"


def self_selection(folder: Path, options: argparse.Namespace) -> None:
    """People are split first. Those of the log's side who got what they chose make a self-selected log."""
    people = pd.read_csv(folder / "self_selection.csv.gz")
    before = [name for name in people if not name.lower().endswith("post") and name not in ("mathGrp", "mathSel")]
    print(f"Randomized, all {len(people):,} people: {people.groupby('mathGrp').mathPost.mean().diff()[1]:.2f}")
    for label, features in (("demographics", before[:7]), ("all features", before)):
        request = {"columns": {"treatment": "mathGrp", "outcome": "mathPost", "features": features}}
        means = []
        for seed in range(10 * options.splits):
            randomized = np.random.default_rng(seed).permutation(len(people)) < 600
            log = people[~randomized & (people.mathGrp == people.mathSel)]
            effect = audit(request | {"seed": seed}, log, people[randomized]).result.average_effect
            means.append({"naive": effect.observational_naive.estimate} | effect.model_means)
        table = pd.DataFrame(means)
        print(f"  {label}, {len(table)} splits:", *(f"{n} {c.mean():.2f} (sd {c.std():.2f})" for n, c in table.items()))


def main() -> None:
    names = ["acic", *EXPERIMENTS, "self_selection"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("studies", nargs="*", metavar="|".join(names))
    parser.add_argument("--settings", type=int, default=77, help="of ACIC 2016")
    parser.add_argument("--replications", type=int, default=1)
    parser.add_argument("--learner", default="econml")
    parser.add_argument("--honest", action="store_true")
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    for name in options.studies or names:
        if name in EXPERIMENTS:
            selection(options.folder, name, options)
        else:
            {"acic": acic, "self_selection": self_selection}[name](options.folder, options)


if __name__ == "__main__":
    main()
