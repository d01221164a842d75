import math
import random
from types import SimpleNamespace

import pandas as pd
import pytest

from audit_service.series.schemas import Standing
from audit_service.series.service import next_standing
from decision_audit.schema.base import Interval
from tests.support.client import id_of
from tests.support.processes import wait_until


def interval(estimate, error):
    return Interval(estimate=estimate, low=estimate - 1.96 * error, high=estimate + 1.96 * error)


def result(deploy, paired_error=None, **values):
    """Each value has a standard error of 1. Only `om` and `em` can be compared in pairs."""
    candidates = [SimpleNamespace(name=name, value=interval(value, 1)) for name, value in values.items()]
    pairs = []
    if paired_error:
        pairs = [SimpleNamespace(a="om", b="em", difference=interval(values["om"] - values["em"], paired_error))]
    return SimpleNamespace(verdict=SimpleNamespace(deploy=deploy), candidates=candidates, comparisons=pairs)


@pytest.mark.parametrize(
    ("held", "audit", "changed"),
    [
        ("om", result("om", 0.1, om=2, em=1), False),
        ("om", result("em", 1.0, om=1, em=2), False),
        ("om", result("em", 0.1, om=1, em=2), True),
        ("em", result("om", 0.1, om=2, em=1), True),
        ("om", result("random", om=1, random=3.7), False),
        ("om", result("random", om=1, random=3.8), True),
        ("retired", result("om", om=1), True),
        ("om", result(None, om=1), True),
        (None, result("om", om=1), True),
        (None, result(None, om=1), False),
    ],
)
def test_a_verdict_changes_only_when_what_stands_has_clearly_lost(held, audit, changed):
    standing = next_standing(Standing(deploy=held, changed=False, previous=None), audit)
    assert standing == Standing(deploy=audit.verdict.deploy if changed else held, changed=changed, previous=held)


def test_noise_between_equal_candidates_is_rarely_a_change():
    draw, standing, changes = random.Random(0), None, 0
    for _ in range(2_000):
        values = {"om": draw.gauss(), "em": draw.gauss()}
        standing = next_standing(standing, result(max(values, key=values.get), math.sqrt(2), **values))
        changes += standing.changed
    assert 0.015 < changes / 2_000 < 0.035


def test_a_series_is_a_history_and_a_real_change_is_announced(service, client, receiver):
    webhook = client.post("/v1/webhooks", json={"url": receiver.url, "events": ["verdict.changed"]}).json()
    people = pd.DataFrame({"treated": [0, 1] * 400, "old": [0, 0, 1, 1] * 200}).assign(new=lambda rows: 1 - rows.old)
    noise = [random.Random(row).random() for row in range(800)]
    request = {
        "columns": {"treatment": "treated", "outcome": "spend", "scores": ["old", "new"]},
        "policy": {"kind": "top_fraction", "fraction": 0.5},
        "series": "models",
    }
    audits = []
    for right in ("old", "old", "new"):
        dataset = client.upload(people.assign(spend=people.treated * people[right] + noise))
        audits.append(id_of(client.audit(request | {"experimental": {"dataset_id": dataset}})))
    history = client.read("/v1/series/models")["items"][::-1]
    assert [entry["audit_id"] for entry in history] == audits
    assert [entry["standing"]["changed"] for entry in history] == [False, False, True]
    (post,) = wait_until(lambda: receiver.posts)
    change = post.event["data"]
    assert (change["id"], change["previous"], change["verdict"]["deploy"]) == (audits[2], "old", "new")
    client.delete(f"/v1/webhooks/{webhook['id']}")
