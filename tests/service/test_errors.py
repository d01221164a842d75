import json
import socket

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from tests.support.client import problem

JSON = {"Content-Type": "application/json"}
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def test_unknown_routes_and_methods_get_problem_documents(client):
    assert problem(client.get("/v1/nothing")) == (404, "not_found")
    assert problem(client.put("/v1/audits")) == (405, "method_not_allowed")
    assert problem(client.get("/v1/audits/a%00b")) == (400, "invalid_address")
    assert problem(client.get("/v1/audits?cursor=%00")) == (400, "invalid_address")


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b'{"seed": NaN}',
        b'{"series": "\\u0000"}',
        b'{"a": "\\ud800"}',
        b"\xff",
        b"[" * 40 + b"]" * 40,
        b"[" * 10**6,
    ],
    ids=["cut off", "NaN", "NUL", "half a character", "not UTF-8", "nested", "very nested"],
)
def test_unusable_json_is_refused(client, body):
    assert problem(client.post("/v1/audits", content=body, headers=JSON)) == (400, "invalid_json")


def test_headers_that_never_end_are_refused(on_sqlite):
    with socket.create_connection(("127.0.0.1", on_sqlite.port), timeout=30) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nCookie: ".ljust(2**16 + 1, b"a"))
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 400") and json.loads(body)["code"] == "invalid_http"


def test_a_form_is_told_to_be_json(client):
    assert problem(client.post("/v1/audits", data={"a": "b"})) == (415, "not_json")


def test_an_invalid_request_names_its_fields(service, client):
    reply = client.post("/v1/audits", json=service.request | {"seed": -1, "polcy": {}})
    assert problem(reply) == (422, "invalid_request")
    assert {error["field"] for error in reply.json()["errors"]} == {"seed", "polcy"}


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(field=st.sampled_from(["columns", "policy", "experimental", "forest", "seed", "series"]), value=DOCUMENTS)
def test_no_value_of_a_field_is_a_server_error(on_postgres, field, value):
    body = on_postgres.request | {"observational": {"dataset_id": "none"}, field: value}
    status, _ = problem(on_postgres.client.post("/v1/audits", content=json.dumps(body), headers=JSON))
    assert status in (400, 404, 422)


def test_a_fault_of_the_service_is_logged_by_request_id_without_its_data(service):
    client = service.new_client()
    dataset = client.upload(b"a,b\n1,2\n")
    with service.runtime.write() as session:
        damage = text("UPDATE jobs SET summary = :summary WHERE id = :id")
        session.execute(damage, {"summary": '{"rows": "private"}', "id": dataset})
    reply = client.get(f"/v1/datasets/{dataset}")
    assert problem(reply) == (500, "internal_error")
    lines = [line for line in service.log_lines() if line.get("request_id") == reply.headers["X-Request-Id"]]
    assert lines[0]["exception"] == "ValidationError"
    assert "private" not in reply.text + str(lines)
