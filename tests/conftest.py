import os

import pytest

# Test processes run side by side, so each keeps to one core.
os.environ.setdefault("DECISION_AUDIT_THREADS", "1")

# The tests of each of these folders share servers, so one process runs them all. The longest go first.
KEPT_TOGETHER = ["service", "workers", "docs", "clients", "cli", "migrations"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """For `--dist loadgroup`. Other tests follow file by file, and so fill whichever process is free."""
    places = {}
    for item in items:
        file = item.nodeid.partition("::")[0]
        if not item.nodeid.endswith(item.name):  # Schemathesis' operations share one id, and xdist would run only one
            item._id = item.parent.id.child(item.name)
        folder = file.split("/")[1]
        places[item] = [*KEPT_TOGETHER, folder].index(folder)
        item.add_marker(pytest.mark.xdist_group(folder if folder in KEPT_TOGETHER else file))
    items.sort(key=places.get)
    assert len({item.nodeid for item in items}) == len(items), "tests that share an id would not all run"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip_in_ci((yield))


def _refuse_skip_in_ci(report):
    """CI installs every program that the tests need, so a skip there is a hole."""
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr}"
    return report
