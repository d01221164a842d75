"""What an install gets, away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.deployments import environment

ROOT = Path(__file__).parents[2]
PACKAGES = [
    "engine/decision_audit",
    "service/audit_service",
    "workers/audit_workers",
    "cli/audit_cli",
    "migrations/audit_migrations",
]
UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def test_it_holds_every_file_of_the_five_packages_and_nothing_else(wheel):
    expected = {
        file.relative_to((ROOT / package).parent).as_posix()
        for package in PACKAGES
        for file in (ROOT / package).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected


def test_the_demo_runs_from_it_and_leaves_only_a_report(wheel, tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    home.mkdir()
    install = [*UV, "pip", "install", "--no-deps", "--python", sys.executable, "--target", site, wheel]
    subprocess.run(install, check=True)
    options = {"cwd": home, "env": environment({"threads": 1}) | {"PYTHONPATH": str(site)}, "text": True}
    origin = subprocess.check_output([sys.executable, "-c", "import audit_cli; print(audit_cli)"], **options)
    assert str(site) in origin

    done = subprocess.run([site / "bin/decision-audit", "demo"], capture_output=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    assert "95% interval" in done.stdout and "Report: demo-report.html" in done.stdout
    assert [file.name for file in home.iterdir()] == ["demo-report.html"]
    assert "<svg" in (home / "demo-report.html").read_text()
