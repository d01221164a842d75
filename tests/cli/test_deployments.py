import json
import sqlite3

import pandas as pd

from decision_audit import Deployment
from tests.cli.lines import EXPERIMENT


def test_every_route_has_a_command_and_they_agree(cli, shop, folder):
    audit = cli.json(f"{EXPERIMENT} --top 30%")["id"]
    said = cli(f"deploy --audit {audit} --candidate em --exploration 20% --id customer").stdout
    assert "treats 30% of people" in said and "cannot cap a total" in said
    made = said.split()[-1]

    shop.population.to_json("rows.json", orient="records")
    live = [each["treat"] for each in json.loads(cli(f"deployments decide {made} rows.json").stdout)["decisions"]]
    assert made in cli(f"targets customers.csv --deployment {made} --output list.csv").stdout
    cli(f"deployments file {made} --output rule.json")
    cli(f"deployments sql {made} --dialect sqlite --table people --output rule.sql")
    shop.population.to_sql("people", database := sqlite3.connect(":memory:"))
    for other in (
        pd.read_csv("list.csv"),
        Deployment.load("rule.json").target_list("customers.csv").to_pandas(),
        pd.read_sql((folder / "rule.sql").read_text(), database),
    ):
        assert other.treat.tolist() == live

    assert cli.json(f"deployments show {made}")["treated"] == 2 * sum(live)
    assert made in cli("deployments list").stdout.splitlines()[1]
    assert "not JSON" in cli.fails(f"deployments decide {made} customers.csv", 2)
    for unusable in ("1e999", r'"\ud800"'):
        (folder / "odd.json").write_text(f'{{"age": {unusable}}}')
        assert "not usable JSON" in cli.fails(f"deployments decide {made} odd.json", 3)
    assert "frozen" in cli.fails(f"targets customers.csv --deployment {made} --seed 1 --output list.csv", 2)
    assert cli(f"deployments delete {made}").exit_code == 0
    assert "There is no deployment" in cli.fails(f"deployments show {made}", 2)
