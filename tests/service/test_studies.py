from audit_service.jobs.models import Job
from audit_service.jobs.service import children_of
from decision_audit.studies.run import study
from tests.support.client import id_of, problem
from tests.support.fixtures import SMALL_STUDY
from tests.support.processes import wait_until


def parts_of(service, location):
    with service.runtime.read() as session:
        return [part.status for part in children_of(session, Job(id=id_of(location)))]


def test_a_study_in_parts_gives_the_numbers_of_the_library(service, client, small_world):
    expected = study(SMALL_STUDY, small_world.experimental).model_dump(mode="json")
    expected["content_hash"] = client.read(f"/v1/datasets/{service.study_request['dataset_id']}")["content_hash"]
    assert client.read(f"{service.study}/result") == expected
    assert client.read(service.study)["summary"] == expected["summary"]
    assert parts_of(service, service.study) == ["succeeded"] * 2


def test_a_missing_column_is_refused_at_submission(on_sqlite):
    body = on_sqlite.study_request | {"design": SMALL_STUDY["design"] | {"confounder": "height"}}
    reply = on_sqlite.client.post("/v1/studies", json=body)
    assert problem(reply)[0] == 422 and "height" in reply.json()["detail"]


def test_an_audit_overtakes_a_study_whose_parts_end_with_it(service, client):
    many_parts = SMALL_STUDY["design"] | {"splits": 20, "strengths": [0, 0.1, 0.2, 0.3]}
    location = client.submit("/v1/studies", service.study_request | {"design": many_parts})
    wait_until(lambda: "of 80 parts done" in client.read(location)["progress"]["stage"])
    client.audit(service.request | {"observational": None})
    assert client.read(location)["status"] == "running"
    client.post(f"{location}/cancel")
    assert set(parts_of(service, location)) == {"succeeded", "cancelled"}
    client.delete(location)
    assert parts_of(service, location) == []
