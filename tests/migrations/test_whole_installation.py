import pytest

from audit_service.runtime import Runtime
from audit_service.settings import Settings
from tests.migrations.stored_installation import DELETED_CELL, FOLDER, KEY, UPLOAD, restore
from tests.support.client import id_of
from tests.support.deployments import embedded, run_command
from tests.support.fixtures import LOOPBACK

FIRST = FOLDER / "0.1.0.json.gz"


def holds(now, before):
    """Later versions may add fields."""
    if isinstance(before, dict):
        return all(holds(now[name], value) for name, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


@pytest.mark.parametrize("recording", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_every_row_and_file_comes_along(recording, database_url, tmp_path):
    kept = restore(recording, Runtime(Settings(data_dir=tmp_path / "data", database_url=database_url)))
    answers, requests, files = kept["answers"], kept["requests"], tmp_path / "data/files"
    (quoting,) = [audit for audit in answers["audits"] if audit["error"] and not audit["series"]]
    if recording == FIRST:  # it kept the cell, and let anyone read its files
        assert DELETED_CELL in quoting["error"]["detail"]
        for path in files.rglob("*"):
            path.chmod(0o755)
    del quoting["error"]["detail"], answers["schedules"][0]["next_run_at"]

    with embedded(tmp_path, database_url=database_url, api_key=KEY, grants={"default": LOOPBACK}) as service:
        client = service.client
        for name, items in answers.items():
            assert holds(client.read(f"/v1/{name}")["items"], items), name
        assert service.run("check") == "The database and the stored files agree."
        assert not any(path.stat().st_mode & 0o077 for path in files.rglob("*"))

        reference, upload = (dataset["id"] for dataset in answers["datasets"][-2:])
        assert id_of(client.submit("/v1/datasets/upload", UPLOAD, headers={"Idempotency-Key": "upload"})) == upload
        again = client.submit("/v1/datasets", requests["reference"], headers={"Idempotency-Key": "reference"})
        assert (id_of(again), service.row(again).kind) == (reference, "reference")
        assert client.post("/v1/schedules", json=requests["schedule"]).json()["id"] == answers["schedules"][0]["id"]

        first = client.read("/v1/series/kept")["items"][-1]
        assert first["standing"]["evidence"] == first["verdict"]["evidence"] != "untested"

        deliveries = client.read(f"/v1/webhooks/{answers['webhooks'][0]['id']}/deliveries")["items"]
        jobs = {job["id"] for name in ("datasets", "audits", "scores", "studies") for job in answers[name]}
        assert {delivery["job_id"] for delivery in deliveries} <= jobs and len(deliveries) > 10
        assert DELETED_CELL not in str([vars(service.row(row["id"])) for row in (*deliveries, quoting)])
        client.delete(f"/v1/datasets/{upload}")
        assert (
            len(client.read(f"/v1/webhooks/{answers['webhooks'][0]['id']}/deliveries")["items"]) == len(deliveries) - 1
        )


def test_an_upgrade_refuses_a_storage_that_holds_none_of_its_files(tmp_path):
    """Release 0.1.0 left no mark in its storage."""
    restore(FIRST, Runtime(Settings(data_dir=tmp_path)))
    assert "none of this database's" in run_command(
        "migrate", exit_code=1, data_dir=tmp_path, storage_url=tmp_path / "new"
    )
    run_command("migrate", data_dir=tmp_path)
