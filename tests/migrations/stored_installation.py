"""Keeps a whole small installation as this version stores it, with what its API answers.

Run `python -m tests.migrations.stored_installation` before a release. Never replace a released version's file.
"""

import base64
import gzip
import json
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from sqlalchemy import DateTime, MetaData

from audit_migrations import upgrade
from decision_audit.simulate import simulate
from tests.support.deployments import embedded
from tests.support.fixtures import LOOPBACK, SMALL_AUDIT, SMALL_STUDY
from tests.support.processes import wait_until
from tests.support.receiver import running_receiver

FOLDER = Path(__file__).parent / "installations"
KEY, UPLOAD, DELETED_CELL = "the-key-of-a-recorded-installation", b"a,b\n1,2\n", "Deleted Person"


def fill(client, receiver):
    world = simulate(log_rows=400, experiment_rows=400, population_rows=20)
    client.post("/v1/webhooks", json={"url": receiver.url})
    client.succeed(client.submit("/v1/datasets/upload", UPLOAD, headers={"Idempotency-Key": "upload"}))
    source = {"reference": {"kind": "https", "url": receiver.url}}
    client.succeed(client.submit("/v1/datasets", source, headers={"Idempotency-Key": "reference"}))
    request = client.upload_world(world, **SMALL_AUDIT)
    audit = client.audit(request | {"series": "kept"})
    client.audit(request | {"series": "kept", "experimental": None})
    client.score(audit, client.upload(world.population), candidate="om")
    client.succeed(client.submit("/v1/studies", SMALL_STUDY | {"dataset_id": request["experimental"]["dataset_id"]}))

    people = pd.DataFrame({"treated": [0, 1] * 200, "spend": range(400)})
    people["mail"] = [f"person{row % 200}@example.com" for row in range(400)]
    columns = {"treatment": "treated", "outcome": "spend", "features": ["mail"]}
    client.audit({"experimental": {"dataset_id": (mails := client.upload(people))}, "columns": columns})
    quoted = client.upload(people.assign(treated=DELETED_CELL))
    client.wait(client.submit("/v1/audits", {"experimental": {"dataset_id": quoted}, "columns": columns}))
    for dataset in (mails, quoted):
        client.delete(f"/v1/datasets/{dataset}")

    schedule = {"cron": "0 0 29 2 *", "series": "ticks", "audit": {"experimental": source, "columns": columns}}
    location = f"/v1/schedules/{client.post('/v1/schedules', json=schedule).json()['id']}"
    client.post(f"{location}/run")
    client.wait(f"/v1/audits/{wait_until(lambda: client.read(location)['last_audit_id'])}")
    return {"reference": source, "schedule": schedule}


def record():
    with (
        tempfile.TemporaryDirectory() as folder,
        running_receiver() as receiver,
        embedded(folder, api_key=KEY, grants={"default": LOOPBACK}, lease_seconds=300) as service,
    ):
        receiver.gate.set()
        kept = {"requests": fill(service.client, receiver)}
        with service.runtime.read() as session:
            (schema := MetaData()).reflect(session.connection())
            jobs, trash = schema.tables["jobs"], schema.tables["trash"]
            unfinished = jobs.select().where(jobs.c.finished_at.is_(None))
            wait_until(lambda: not session.execute(unfinished).all() and not session.execute(trash.select()).all())
            kept["rows"] = {
                name: [row._asdict() for row in session.execute(table.select())]
                for name, table in schema.tables.items()
            }
        lists = ("datasets", "audits", "scores", "studies", "schedules", "webhooks", "series/kept")
        kept["answers"] = {name: service.client.read(f"/v1/{name}")["items"] for name in lists}
        files = Path(folder, "data/files")
        kept["files"] = {
            name: base64.b64encode((files / name).read_bytes()).decode() for name in service.runtime.storage.names()
        }
    FOLDER.mkdir(exist_ok=True)
    packed = gzip.compress(json.dumps(kept, default=str).encode(), mtime=0)
    (FOLDER / f"{version('decision-audit')}.json.gz").write_bytes(packed)


def restore(path, runtime):
    """Puts an empty deployment in the state that the recording version left, but for when its schedule is due."""
    kept = json.loads(gzip.decompress(path.read_bytes()))
    with runtime.database.write(patient=True) as session:
        upgrade(session.connection(), kept["rows"].pop("alembic_version")[0]["version_num"])
        (schema := MetaData()).reflect(session.connection())
        for name, rows in kept["rows"].items():
            table = schema.tables[name]
            session.execute(table.delete())  # what the migrations put there
            for row in rows:
                values = {
                    column: value for column, value in row.items() if value is not None and column != "next_run_at"
                }
                for column in values:
                    if isinstance(table.c[column].type, DateTime):
                        values[column] = datetime.fromisoformat(values[column]).replace(tzinfo=UTC)
                session.execute(table.insert().values(values))
    runtime.storage.create()
    for name, content in kept["files"].items():
        runtime.storage.write(name, [base64.b64decode(content)])
    return kept


if __name__ == "__main__":
    record()
