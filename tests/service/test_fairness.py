import socket
from contextlib import ExitStack

import pytest

from audit_service.jobs import leases
from audit_service.jobs.deletion import delete_with_dependents
from audit_service.jobs.kinds import Kind, Lane
from audit_service.jobs.service import enqueue, new_job
from audit_service.runtime import Runtime
from audit_service.settings import Settings
from audit_service.upkeep.upgrade import upgrade_installation
from tests.support.processes import wait_until

CSV = b"a,b\n1,2\n"


@pytest.fixture(params=["sqlite", "postgres"])
def session(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgres" else None
    upgrade_installation(runtime := Runtime(Settings(data_dir=tmp_path, database_url=url)))
    with runtime.database.write(patient=True) as session:
        yield session
    runtime.database.engine.dispose()


def send(session, project, kind=Kind.AUDIT, count=1):
    for _ in range(count):
        enqueue(session, new_job(project, kind, {}))


def serve(session, count, finishing=True):
    """The jobs that are claimed next. Each is deleted once it is done, as a tidy caller would."""
    served = []
    for _ in range(count):
        served.append(job := leases.claim(session, Lane.AUDITS, [], 3_600))
        if finishing:
            delete_with_dependents(session, job.project, job.id)
    return served


def test_projects_take_turns_and_each_keeps_its_order(session):
    for project, count in {"a": 15, "b": 3, "c": 1}.items():
        send(session, project, count=count)
    served = serve(session, 9)
    assert "".join(job.project for job in served) == "abcababaa"
    assert (own := [job.id for job in served if job.project == "a"]) == sorted(own)


def test_a_free_worker_goes_to_the_project_that_has_none(session):
    send(session, "long", count=3)
    serve(session, 1, finishing=False)
    send(session, "short", count=3)
    assert [job.project for job in serve(session, 4)] == ["short", "short", "short", "long"]


@pytest.mark.parametrize("project", ["a", "b"], ids=["its own", "another's"])
def test_a_study_does_not_starve_behind_audits_sent_later(session, project):
    send(session, "a", Kind.PART, 5)
    send(session, project, count=18)
    assert [job.kind for job in serve(session, 10)] == ["part", "audit"] * 5


def test_a_projects_slow_references_leave_room_for_another(service, receiver):
    slow = [
        service.client.submit("/v1/datasets", {"reference": {"kind": "https", "url": receiver.url}}) for _ in range(20)
    ]
    wait_until(lambda: service.metric('jobs_running{kind="reference"}') == 2)
    (service.exports / "quick.csv").write_bytes(CSV)
    neighbour = service.new_client("neighbour")
    neighbour.succeed(neighbour.submit("/v1/datasets", {"reference": {"kind": "file", "path": "quick.csv"}}))
    for location in reversed(slow):
        service.client.delete(location)


def test_a_projects_slow_tables_leave_room_for_another(on_sqlite):
    _, stuck, _ = on_sqlite.freeze_mid_job(CSV, "/v1/datasets/upload")
    behind = on_sqlite.client.submit("/v1/datasets/upload", CSV)
    on_sqlite.new_client().upload(CSV)
    assert on_sqlite.client.read(behind)["status"] == "queued"
    stuck.resume()
    on_sqlite.client.succeed(behind)


def test_a_projects_stalled_uploads_hold_up_no_other_project_and_no_other_call(on_sqlite):
    staller, before = on_sqlite.new_client(), set(on_sqlite.stored_files())
    head = "POST /v1/datasets/upload HTTP/1.1\r\nHost: test\r\nContent-Length: 999\r\n"
    with ExitStack() as stack:
        for _ in range(70):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", on_sqlite.port)))
            connection.sendall(f"{head}Authorization: {staller.headers['Authorization']}\r\n\r\n".encode())
        wait_until(lambda: len(set(on_sqlite.stored_files()) - before) >= 32)
        dataset = on_sqlite.new_client().upload(CSV)
        assert staller.read("/v1/datasets")["items"] == []
    wait_until(lambda: on_sqlite.api.output().count('"/v1/datasets/upload", "status": 400') >= 70)
    wait_until(lambda: {name.split("/")[0] for name in set(on_sqlite.stored_files()) - before} == {dataset})
