import pandas as pd
import pytest

from tests.cli.lines import BOTH, EXPERIMENT


@pytest.fixture
def own_project(cli, server):
    key = server.new_client().headers["Authorization"].removeprefix("Bearer ")
    cli.environment["DECISION_AUDIT_API_KEY"] = key
    return cli


@pytest.fixture
def scored_audit(cli):
    line = "audit --experiment experiment.csv --id customer --treatment coupon --outcome purchase --scores orders"
    return cli.json(line)["id"]


def test_csv_and_parquet_hold_the_same_list_with_ids_as_typed(cli, shop, folder):
    ids = ["007", "7", "=1+1", *(f"c{number}" for number in range(197))]
    shop.population.assign(customer=ids).to_csv(folder / "customers.csv", index=False)
    audit = cli.json(f"{BOTH} --top 30%")["id"]
    line = f"targets customers.csv --audit {audit} --candidate om --output"
    assert cli.json(f"{line} list.parquet")["treated"] == 60
    assert cli(f"{line} list.csv").stdout.startswith("Treat 60 of 200, by the log's model.")
    parquet, csv = pd.read_parquet("list.parquet"), pd.read_csv("list.csv", dtype={"customer": str})
    assert parquet.customer.tolist() == ids
    assert csv.customer.tolist() == [*ids[:2], "'=1+1", *ids[3:]]
    assert csv.treat.tolist() == parquet.treat.tolist()

    cli.json(f"{line} targeted.parquet --exploration 10% --design targeted")
    chances = pd.read_parquet("targeted.parquet").probability
    assert chances.between(0, 1, inclusive="neither").all() and chances.nunique() > 2


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series(range(200)) + 40_012_345_601.0,  # as after a merge that left gaps
        pd.Series(range(200)) + 2**62,
        pd.Series([f"{number:07}" for number in range(200)]),
        pd.Series([f"{number}e5" for number in range(200)]),
    ],
    ids=["floats", "long", "padded", "like exponents"],
)
def test_an_id_as_pandas_writes_it_comes_back_joinable(cli, shop, scored_audit, ids):
    customers = shop.population.assign(customer=ids)
    customers.to_csv("customers.csv")
    cli.json(f"targets customers.csv --audit {scored_audit} --output list.csv")
    listed = pd.read_csv("list.csv", dtype={"customer": str} if ids.dtype.kind == "O" else None)
    assert len(customers.merge(listed, on="customer", validate="1:1")) == 200


def test_which_audit_is_meant(own_project, folder):
    cli, targets = own_project, "targets customers.csv --output list.csv --candidate em"
    assert cli.fails(f"{targets} --audit latest", 2).startswith("There is no audit here yet.")
    weekly, latest = (cli.json(f"{EXPERIMENT} {series}")["id"] for series in ("--series weekly", ""))
    assert cli.json(f"{targets} --audit latest")["audit_id"] == latest
    assert cli.json(f"{targets} --series weekly")["audit_id"] == weekly
    assert cli.json(f"show --audit {weekly}")["id"] == weekly
    assert "may be someone else's" in cli.fails(targets, 2)
    assert "There is no audit" in cli.fails(f"{targets} --audit audit_0", 2)

    written = (folder / "list.csv").read_bytes()
    cli.fails(f"{EXPERIMENT} --control nobody", 3)
    assert "failed: The cause could quote" in cli.fails(f"{targets} --audit latest", 3)
    assert (folder / "list.csv").read_bytes() == written
    assert cli("history").stdout.splitlines()[1].split()[-1] == "failed"


def test_flat_tables_hold_the_result_under_the_audits_id(cli):
    result = cli.json(BOTH)
    done = cli(f"tables --audit {result['id']} --output warehouse --format parquet")
    tables = {path.split("/")[1].split("-")[0]: pd.read_parquet(path) for path in done.stdout.split()}
    assert {"candidates", "comparisons", "curves", "findings"} <= set(tables)
    assert tables["candidates"].audit_id.tolist() == [result["id"]] * len(result["candidates"])


def test_even_one_person_whom_the_evidence_does_not_cover_is_counted(cli, shop, folder):
    audit = cli.json(f"{BOTH} --top 30%")["id"]
    people = shop.experimental[:200].copy()
    people.loc[0, "age"] = 900
    people.to_csv(folder / "customers.csv", index=False)
    said = cli(f"targets customers.csv --audit {audit} --output list.csv").stdout
    left_out = (~pd.read_csv("list.csv").covered).sum()
    assert left_out and f"The evidence does not cover {left_out} of the rows." in said
