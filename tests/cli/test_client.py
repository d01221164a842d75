"""A server that is missing, wrong or briefly away."""

import httpx

from audit_cli.client import Client
from tests.cli.lines import EXPERIMENT
from tests.support.processes import free_port


def test_a_missing_server_or_key_exits_with_4(cli, server):
    closed = f"127.0.0.1:{free_port()}"
    error = cli.fails(f"{EXPERIMENT} --url http://me:secret@{closed}", 4)
    assert error.startswith(f"No answer from http://{closed}:")
    for key in (None, "wrong", "clé"):
        assert "DECISION_AUDIT_API_KEY" in cli.fails(EXPERIMENT, 4, DECISION_AUDIT_API_KEY=key)
    assert "Check --url" in cli.fails(f"{EXPERIMENT} --url {server.url}/docs", 4)
    read_only = server.new_client(read_only=True).headers["Authorization"].removeprefix("Bearer ")
    assert "may only read" in cli.fails(EXPERIMENT, 4, DECISION_AUDIT_API_KEY=read_only)


def test_an_address_may_end_in_v1(cli, server):
    assert cli(f"history --url {server.url}/v1/").exit_code == 0


class Unreliable(httpx.HTTPTransport):
    """After the first call, passes each on and loses the first reply to it."""

    def __init__(self):
        super().__init__()
        self.seen = None

    def handle_request(self, request):
        reply = super().handle_request(request)
        if self.seen is None or (request.method, request.url.path) in self.seen:
            self.seen = self.seen or set()
            return reply
        self.seen.add((request.method, request.url.path))
        reply.close()
        if request.method == "POST":
            raise httpx.ReadError("lost")
        return httpx.Response(502, text="Bad Gateway")


def test_lost_replies_cost_neither_the_job_nor_a_second_one(server, shop):
    direct = server.new_client()
    body = direct.upload_world(shop, learner="forest")
    with httpx.Client(base_url=server.url, headers=direct.headers, transport=Unreliable()) as http:
        job = Client(http, lambda *_: None).run("/v1/audits", body, "audit")
    assert direct.read("/v1/audits")["items"] == [job]
    assert job["status"] == "succeeded"
