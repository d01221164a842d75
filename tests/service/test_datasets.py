import gzip
import socket

import pandas as pd
import pytest

from tests.support.client import problem
from tests.support.processes import wait_until

TABLE = pd.DataFrame({"customer": ["a", "b", "c"], "spend": [1.5, None, 3.0]})
CSV = TABLE.to_csv(index=False).encode()


@pytest.mark.parametrize("body", [CSV, gzip.compress(CSV), TABLE.to_parquet()], ids=["csv", "gzip", "parquet"])
def test_an_upload_is_a_job_that_ends_in_a_profile(service, client, body):
    reply = client.post("/v1/datasets/upload", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["status"], reply.headers["Retry-After"]) == (202, "queued", "1")
    dataset = client.succeed(reply.headers["Location"])
    assert (dataset["rows"], dataset["progress"]["fraction"]) == (3, 1)
    columns = [(column["name"], column["type"], column["missing"]) for column in dataset["columns"]]
    assert columns == [("customer", "text", 0), ("spend", "number", 1)]
    wait_until(lambda: service.stored_files(dataset["id"]) == [f"{dataset['id']}/1/snapshot.parquet"])


def test_the_hash_follows_the_content(client):
    hashes = [client.read(f"/v1/datasets/{client.upload(body)}")["content_hash"] for body in (CSV, CSV, CSV + b"d,4\n")]
    assert hashes[0] == hashes[1] != hashes[2]


def test_read_options_are_query_parameters(client):
    options = {"text_columns": ["code"], "delimiter": "pipe"}
    dataset = client.succeed(client.submit("/v1/datasets/upload", b"code|n\n1.1|1\n1.10|2\n", params=options))
    assert [column["type"] for column in dataset["columns"]] == ["text", "integer"]
    misspelt = client.post("/v1/datasets/upload", content=CSV, params={"delimeter": "pipe"})
    assert problem(misspelt) == (422, "invalid_request")


def test_an_unreadable_file_fails_with_its_cause_and_leaves_no_file(service, client):
    dataset = client.wait(client.submit("/v1/datasets/upload", TABLE.to_parquet()[:-20]))
    assert (dataset["status"], dataset["error"]["status"]) == ("failed", 422)
    wait_until(lambda: not service.stored_files(dataset["id"]))
    refusal = client.post(f"{service.audit}/scores", json={"dataset_id": dataset["id"]})
    assert problem(refusal) == (409, "not_succeeded")
    assert dataset["error"]["detail"] in refusal.json()["detail"]


def test_an_empty_upload_is_refused(client):
    assert problem(client.post("/v1/datasets/upload", content=b"")) == (422, "empty_file")


def test_an_upload_that_is_cut_off_leaves_nothing(service):
    client, before = service.new_client(), set(service.stored_files())
    head = "POST /v1/datasets/upload HTTP/1.1\r\nHost: test\r\nContent-Length: 9999999\r\n"
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(f"{head}Authorization: {client.headers['Authorization']}\r\n\r\n".encode() + CSV)
        wait_until(lambda: set(service.stored_files()) - before)
    wait_until(lambda: not set(service.stored_files()) - before)
    assert client.read("/v1/datasets")["items"] == []


def test_a_reference_is_read_only_by_the_project_that_was_granted_it(service, client):
    (service.exports / "spend.csv").write_bytes(CSV)
    body = {"reference": {"kind": "file", "path": str(service.exports / "spend.csv")}}
    dataset = client.succeed(client.submit("/v1/datasets", body))
    assert (dataset["rows"], dataset["reference"]) == (3, body["reference"])
    assert problem(service.new_client().post("/v1/datasets", json=body)) == (422, "reference_not_allowed")


def test_the_query_of_an_address_is_neither_shown_nor_logged(service, client, receiver):
    receiver.gate.set()
    reference = {"kind": "https", "url": f"{receiver.url}/spend.csv?signature=sesame"}
    dataset = client.succeed(client.submit("/v1/datasets", {"reference": reference}))
    assert dataset["rows"] == 2
    assert "sesame" not in str(dataset) + service.api.output()
