"""Each page's `sh` and `python` blocks run in order, in an empty folder. A `bash` block is only shown."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command

from audit_cli.main import app
from decision_audit.schema.request import AuditRequest
from tests.support.deployments import COMMAND, embedded, environment
from tests.support.processes import find_program

ROOT = Path(__file__).parents[2]
HOW_TOS = [f"docs/how-to/{page.name}" for page in sorted(ROOT.glob("docs/how-to/*.md"))]
LOCAL, ON_A_SERVER = ["README.md", "docs/quick-start.md"], ["docs/api.md", "docs/command-line.md", *HOW_TOS]
IN_THE_LIBRARY = ["docs/audits.md", "docs/data.md", "docs/follow-ups.md", "docs/report.md", "docs/studies.md"]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with embedded(tmp_path_factory.mktemp("server")) as service:
        yield service


def run_blocks(page, **settings):
    blocks, variables = BLOCK.findall((ROOT / page).read_text()), {}
    assert blocks
    env = environment({"threads": 1} | settings) | {"PATH": f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page, "exec"), variables)
            continue
        assert not re.search(r"\b(make|pip|git|docker|serve)\b", code), "fence this block as `bash`"
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", code], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), code
        assert "null" not in done.stdout.splitlines(), "jq asked for a field that the result lacks"


@pytest.mark.parametrize("page", LOCAL)
def test_a_newcomers_commands_run_with_nothing_set_up(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_blocks(page)
    assert list(tmp_path.glob("*.html"))


@pytest.mark.parametrize("page", ON_A_SERVER)
def test_the_commands_run(page, server, tmp_path, monkeypatch):
    find_program("jq")
    monkeypatch.chdir(tmp_path)
    run_blocks(page, url=server.url, api_key=server.key)
    assert list(tmp_path.glob("*.html"))


@pytest.mark.parametrize("page", IN_THE_LIBRARY)
def test_the_librarys_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_blocks(page)
    printed = capsys.readouterr().out
    assert printed.strip() or list(tmp_path.iterdir())
    assert "None" not in printed.splitlines()


def test_no_page_has_a_block_that_is_never_run():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    with_blocks = {page.relative_to(ROOT).as_posix() for page in pages if BLOCK.search(page.read_text())}
    assert with_blocks == {*LOCAL, *ON_A_SERVER, *IN_THE_LIBRARY}


def test_the_policy_in_the_reference_is_a_valid_one():
    (policy,) = map(json.loads, re.findall(r"^```json\n(.*?)^```", (ROOT / "docs/audits.md").read_text(), re.M | re.S))
    request = AuditRequest.model_validate(
        {"columns": {"treatment": "offer", "outcome": "purchase"}, "policy": policy, "population_size": 100_000}
    )
    assert request.policy.model_fields_set == policy.keys()


def test_the_reference_names_every_flag_of_audit_and_targets_and_no_unknown_one():
    flags = {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("--")}
        for name, command in get_command(app).commands.items()
    }
    named = set(re.findall(r"--[a-z][a-z-]+", (ROOT / "docs/command-line.md").read_text())) - {"--help"}
    assert flags["audit"] | flags["targets"] <= named <= set().union(*flags.values())
