"""Most tests call the command inside this process, against a server: a local start costs seconds."""

import json
import shlex
import signal

import pytest
from typer.testing import CliRunner

from audit_cli.main import app
from decision_audit.simulate import simulate
from tests.support.deployments import embedded


class Command:
    def __init__(self, **environment):
        self.environment = environment

    def __call__(self, line, **environment):
        env = self.environment | environment
        return CliRunner().invoke(app, shlex.split(line), env=env, catch_exceptions=False)

    def json(self, line):
        done = self(f"{line} --json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    def fails(self, line, exit_code, **environment):
        """Returns the error, which must be a single line and all that was printed."""
        done = self(line, **environment)
        assert (done.exit_code, done.stdout) == (exit_code, ""), done.stderr
        (error,) = done.stderr.splitlines()
        return error.removeprefix("Error: ")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with embedded(folder, grants={"default": {"roots": [str(tmp_path_factory.getbasetemp())]}}) as service:
        yield service


@pytest.fixture(scope="session")
def shop():
    return simulate(log_rows=2_000, experiment_rows=800, population_rows=200)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, shop):
    """The working folder, with the shop's three files."""
    shop.observational.to_csv(tmp_path / "log.csv", index=False)
    shop.experimental.to_csv(tmp_path / "experiment.csv", index=False)
    shop.population.to_csv(tmp_path / "customers.csv", index=False)
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)
    yield tmp_path
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def cli(server):
    return Command(DECISION_AUDIT_URL=server.url, DECISION_AUDIT_API_KEY=server.key)


@pytest.fixture
def offline(folder):
    """For what is refused before any service starts."""
    yield Command(DECISION_AUDIT_URL=None, DECISION_AUDIT_API_KEY=None)
    assert not (folder / "decision-audit-data").exists()
