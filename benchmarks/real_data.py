"""Audits public experiments over HTTP, each split into a small experiment and a log confounded as in section 6.1.

python -m benchmarks.real_data DATA_FOLDER [--production]
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd

from tests.support.deployments import embedded, production

HILLSTROM = {"treatment": "segment", "control": "No E-Mail", "outcome": "visit"}
SHOPPER = ["history", "mens", "womens", "zip_code", "newbie", "channel"]
VOTING = {"treatment": "messages", "control": "Control", "treated": "Neighbors", "outcome": "primary2006"}
# Title: the file, its columns, and the hidden confounder with the direction in which it raises the outcome.
CASES = {
    "Hillstrom, men's": ("hillstrom", HILLSTROM | {"treated": "Mens E-Mail", "features": SHOPPER}, "recency", -1),
    "Hillstrom, women's": ("hillstrom", HILLSTROM | {"treated": "Womens E-Mail", "features": SHOPPER}, "recency", -1),
    "Social pressure": ("social_pressure", VOTING | {"features": ["sex", "yearofbirth", "hhsize"]}, "primary2004", 1),
}
POLICY = {"kind": "top_fraction", "fraction": 0.3}


def split(table: pd.DataFrame, columns: dict, confounder: str, sign: int) -> dict[str, pd.DataFrame]:
    """A fifth stays randomized. The log loses its 10% least promising treated and most promising controls."""
    table = table.sample(frac=1, random_state=0)
    experiment, log = table[: len(table) // 5], table[len(table) // 5 :]
    arm = log[columns["treatment"]]
    promise = (sign * log[confounder]).groupby(arm).rank(method="first", pct=True)
    kept = promise.where(arm == columns["treated"], 1 - promise) > 0.1
    return {"observational": log[kept], "experimental": experiment}


def audit(client, sources: dict[str, str], columns: dict) -> tuple[dict, float]:
    body = {name: {"dataset_id": dataset} for name, dataset in sources.items()}
    start = time.perf_counter()
    location = client.audit(body | {"columns": columns, "policy": POLICY, "learner": "forest"})
    return client.read(f"{location}/result"), time.perf_counter() - start


def effect(result: dict, name: str) -> str:
    interval = result["average_effect"][name]
    return f"{interval['estimate']:+.4f} ({(interval['high'] - interval['low']) / 3.92:.4f})"


def main(client, data: Path) -> None:
    print("| Experiment | Whole file | Log, naive | Small experiment | Verdict | Seconds |\n|---|---|---|---|---|---|")
    for title, (file, columns, confounder, sign) in CASES.items():
        path = data / f"{file}.csv.gz"
        whole, _ = audit(client, {"experimental": client.upload(path.read_bytes())}, columns)
        parts = split(pd.read_csv(path), columns, confounder, sign)
        result, seconds = audit(client, {name: client.upload(part) for name, part in parts.items()}, columns)
        verdict = result["verdict"]
        print(
            f"| {title} | {effect(whole, 'difference_in_means')} | {effect(result, 'observational_naive')} "
            f"| {effect(result, 'experimental')} | `{verdict['deploy']}`, {verdict['evidence']} | {seconds:.1f} |"
        )
    schools = data / "schools.csv.gz"
    columns = {"treatment": "treatment", "outcome": "outcome.test.score", "cluster": "school"}
    features = list(pd.read_csv(schools, nrows=0).columns.difference(columns.values()))
    whole, _ = audit(client, {"experimental": client.upload(schools.read_bytes())}, columns | {"features": features})
    print(f"| Schools, by school | {effect(whole, 'difference_in_means')} | | | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--production", action="store_true", help="on Postgres, Redis and a Celery worker")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        deployment = production(folder, 1, threads=None) if options.production else embedded(folder, threads=None)
        with deployment as service:
            main(service.client, options.data)
