"""The command as a process of its own."""

import json
import shlex
import signal
import subprocess

import psutil

from tests.cli.lines import BOTH
from tests.support.deployments import COMMAND, environment
from tests.support.processes import free_port, is_alive, wait_until


def start(line, extra=(), **settings):
    env = environment({"threads": 1} | settings) | dict(extra)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return psutil.Popen([COMMAND, *shlex.split(line)], env=env, **pipes)


def test_a_local_audit_equals_the_servers_whatever_surrounds_it(cli, folder):
    for module in ("random", "numbers", "select"):
        (folder / f"{module}.py").write_text("raise SystemExit('an analyst has scripts of their own')")
    deployment = {"database_url": f"sqlite:///{folder}/production.db", "storage_url": f"{folder}/production"}
    command = start(f"{BOTH} --json", {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}"}, **deployment)
    family = wait_until(lambda: len(children := command.children()) > 1 and children)
    stdout, stderr = command.communicate(timeout=120)

    assert (command.returncode, stderr) == (0, "")
    local, remote = json.loads(stdout), cli.json(BOTH)
    assert (local["verdict"], local["candidates"]) == (remote["verdict"], remote["candidates"])
    assert not list(folder.glob("production*"))
    assert not list(folder.glob("decision-audit-data/**/*.parquet"))
    wait_until(lambda: not any(map(is_alive, family)))


def test_a_local_decision_is_counted_before_the_command_ends(shop):
    def run(line):
        command = start(line)
        stdout, stderr = command.communicate(timeout=120)
        assert (command.returncode, stderr) == (0, "")
        return json.loads(stdout)

    run("audit --experiment experiment.csv --treatment coupon --outcome purchase --scores orders --json")
    deployment = run("deploy --candidate everyone --json")["id"]
    shop.population[:3].to_json("rows.json", orient="records")
    run(f"deployments decide {deployment} rows.json")
    assert run(f"deployments show {deployment} --json")["decided"] == 3


def test_a_stopped_command_cancels_its_job_and_removes_its_uploads(server, folder, shop):
    client = server.new_client()
    key = client.headers["Authorization"].removeprefix("Bearer ")
    in_the_way, *_ = server.freeze_mid_job(server.client.upload_world(shop))
    command = start(BOTH, url=server.url, api_key=key)
    (audit,) = wait_until(lambda: client.read("/v1/audits")["items"])
    wait_until(lambda: f'"path": "/v1/audits/{audit["id"]}"' in server.api.output())
    command.send_signal(signal.SIGTERM)
    printed = command.communicate(timeout=120)
    server.client.delete(in_the_way)

    assert printed == ("", "Error: Interrupted.\n")
    assert command.returncode == 130
    assert [audit["status"] for audit in client.read("/v1/audits")["items"]] == ["cancelled"]
    assert client.read("/v1/datasets")["items"] == []
    assert not list(folder.glob("*.html"))
