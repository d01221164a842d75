import json
import sqlite3
from datetime import timedelta

import pandas as pd
import pytest

from audit_service.deployments.models import DeploymentRow
from audit_service.files.names import rule_file
from audit_service.jobs.models import Job
from audit_service.tables import now
from audit_service.upkeep.consistency import find_mismatches
from audit_service.upkeep.projects import delete_project
from decision_audit import Deployment
from tests.support.client import id_of, problem
from tests.support.deployments import embedded
from tests.support.fixtures import QUICK, SMALL_AUDIT
from tests.support.processes import wait_until

EXPLORING = {"candidate": "om", "exploration": 0.2}


def deploy(client, audit, body=EXPLORING, **options):
    reply = client.post(f"{audit}/deployments", json=body, **options)
    assert reply.status_code == 201, reply.text
    assert id_of(reply.headers["Location"]) == reply.json()["id"]
    return reply.headers["Location"]


def decide(client, deployment, rows):
    reply = client.post(f"{deployment}/decisions", json={"rows": rows})
    assert reply.status_code == 200, reply.text
    return pd.DataFrame(reply.json()["decisions"])


@pytest.fixture
def rows(small_world):
    return json.loads(small_world.population.to_json(orient="records"))


def test_live_a_list_and_the_file_agree_and_are_counted(service, client, small_world, rows):
    deployment = deploy(client, service.audit)
    rows[0]["past_spend"] = -1e9
    table = pd.DataFrame(rows)
    live = decide(service.new_client("default", read_only=True), deployment, rows)
    assert list(live) == ["score", "treat", "probability", "arm", "covered"] and not live.covered[0]
    listed = client.score(deployment, client.upload(table.to_csv(index=False).encode()))
    from_file = Deployment.from_json(client.get(f"{deployment}/file").content).target_list(table).to_pandas()
    for other in listed, from_file:
        pd.testing.assert_frame_equal(other.drop(columns="customer"), live)

    status, metrics = client.read(deployment), client.get("/metrics").text
    counts = {"decided": 400, "treated": 2 * live.treat.sum(), "uncovered": 2 * (~live.covered).sum()}
    for name, count in counts.items():
        assert status[name] == count
        assert f'decision_audit_deployment_{name}_total{{deployment="{status["id"]}"}} {count}.0' in metrics
    assert status in client.read("/v1/deployments")["items"]
    assert "cannot cap a total" in status["notes"][0] and status["columns"][0] == "customer"


def test_the_sql_gives_the_live_decisions(on_sqlite, rows):
    client, database = on_sqlite.client, sqlite3.connect(":memory:")
    deployment = deploy(client, on_sqlite.audit)
    pd.DataFrame(rows).to_sql("my customers", database)
    reply = client.get(f"{deployment}/sql", params={"dialect": "sqlite", "table": "my customers"})
    assert reply.headers["content-type"].startswith("text/plain")
    assert pd.read_sql(reply.text, database).arm.tolist() == decide(client, deployment, rows).arm.tolist()
    assert problem(client.get(f"{deployment}/sql?dialect=oracle&table=t")) == (422, "invalid_request")


def test_counts_reach_the_database_with_nobody_asking(on_sqlite, rows):
    deployment = deploy(on_sqlite.client, on_sqlite.audit)
    decide(on_sqlite.client, deployment, rows[:3])

    def stored():
        with on_sqlite.runtime.read() as session:
            return session.get(DeploymentRow, id_of(deployment)).decided

    assert wait_until(stored) == 3


def test_bad_rows_are_refused_by_row_and_column_and_not_counted(on_sqlite, rows):
    client = on_sqlite.client
    path = f"{(deployment := deploy(client, on_sqlite.audit))}/decisions"
    lacking = {name: value for name, value in rows[1].items() if name != "age"}
    for wrong, code in (lacking, "unknown_column"), (rows[1] | {"age": "old"}, "wrong_type"):
        reply = client.post(path, json={"rows": [rows[0], wrong]})
        assert problem(reply) == (422, code) and "`age` in row 2" in reply.json()["detail"]
    for past_a_limit in [], rows[:1] * 1_001, [dict.fromkeys(map(str, range(2_001)))], [{"x" * 1_001: 1}]:
        assert problem(client.post(path, json={"rows": past_a_limit})) == (422, "invalid_request")
    assert client.read(deployment)["decided"] == 0


def test_live_calls_have_a_size_limit_of_their_own(on_sqlite, rows):
    client, deployment = on_sqlite.client, deploy(on_sqlite.client, on_sqlite.audit)
    assert len(decide(client, deployment, [rows[0] | {"note": "x" * 2_000}] * 1_000)) == 1_000
    too_large = client.post(f"{deployment}/decisions", json={"rows": [rows[0] | {"note": "x" * 2**23}]})
    assert problem(too_large) == (413, "too_large")


def test_it_outlives_its_audit_and_takes_its_lists_with_it(service, client, rows):
    audit, key = client.audit(service.request | {"observational": None}), {"Idempotency-Key": "outlives"}
    deployment = deploy(client, audit, {"candidate": "em"}, headers=key)
    before = decide(client, deployment, rows)
    assert client.delete(audit).status_code == 204
    assert deploy(client, audit, {"candidate": "em"}, headers=key) == deployment
    assert problem(client.post(f"{audit}/deployments", json={}, headers=key)) == (422, "idempotency_key_reused")
    assert decide(client, deployment, rows).equals(before)
    listed = client.succeed(score := client.submit(f"{deployment}/scores", {"dataset_id": service.population}))
    assert (listed["audit_id"], listed["deployment_id"]) == (id_of(audit), id_of(deployment))

    assert client.delete(deployment).status_code == 204
    assert problem(client.post(f"{deployment}/decisions", json={"rows": rows})) == (404, "not_found")
    for deleted in deployment, score:
        assert problem(client.get(deleted)) == (404, "not_found") and not service.stored_files(id_of(deleted))


def test_retention_takes_its_audit_and_leaves_it(tmp_path, small_world, rows):
    with embedded(tmp_path, retention_days=30, **QUICK) as service:
        client, long_ago = service.client, now() - timedelta(days=31)
        deployment = deploy(client, audit := client.audit(client.upload_world(small_world, **SMALL_AUDIT)))
        with service.runtime.write() as session:
            session.get(Job, id_of(audit)).finished_at = long_ago
            session.get(DeploymentRow, id_of(deployment)).created_at = long_ago
        wait_until(lambda: not service.stored_files(id_of(audit)))
        decide(client, deployment, rows)
        service.stop()  # which writes the counts
        with service.runtime.read() as session:
            assert session.get(DeploymentRow, id_of(deployment)).decided == len(rows)


def test_another_project_sees_nothing_of_it(service, client, rows):
    deployment, stranger = deploy(client, service.audit), service.new_client()
    decide(client, deployment, rows[:1])
    replies = [
        stranger.post(f"{service.audit}/deployments", json=EXPLORING),
        stranger.post(f"{deployment}/decisions", json={"rows": rows[:1]}),
        stranger.post(f"{deployment}/scores", json={"dataset_id": stranger.upload(pd.DataFrame(rows))}),
        stranger.delete(deployment),
        *(stranger.get(deployment + path) for path in ("", "/file", "/sql?dialect=sqlite&table=t")),
    ]
    assert set(map(problem, replies)) == {(404, "not_found")}
    assert stranger.read("/v1/deployments")["items"] == [] and id_of(deployment) not in stranger.get("/metrics").text


def test_what_cannot_be_deployed_or_listed_is_refused_at_once(on_sqlite):
    client, files = on_sqlite.client, set(on_sqlite.stored_files())
    path = f"{on_sqlite.audit}/deployments"
    assert problem(client.post(path, json={"candidate": "mine"})) == (422, "unknown_candidate")
    assert problem(on_sqlite.new_client("default", read_only=True).post(path, json={})) == (403, "read_only_key")
    assert not [name for name in set(on_sqlite.stored_files()) - files if name.startswith("deployment_")]
    lacking = {"dataset_id": client.upload(b"customer,x\n1,2\n")}
    assert problem(client.post(f"{deploy(client, on_sqlite.audit)}/scores", json=lacking)) == (422, "unknown_column")


def test_check_and_the_deletion_of_a_project_know_its_file(on_sqlite, small_world, rows):
    client = on_sqlite.new_client("deploying")
    deployment = deploy(client, client.audit(client.upload_world(small_world, **SMALL_AUDIT)))

    def faults():
        return [each.fault for each in find_mismatches(on_sqlite.runtime) if id_of(deployment) in each.subject]

    assert faults() == []
    on_sqlite.runtime.storage.replace(rule_file(id_of(deployment)), b"{}")
    assert "has changed" in faults()[0]
    assert problem(client.post(f"{deployment}/decisions", json={"rows": rows})) == (500, "file_missing")
    assert delete_project(on_sqlite.runtime, "deploying")["deployments"] == 1
    wait_until(lambda: not on_sqlite.stored_files(id_of(deployment)))
