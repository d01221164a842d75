"""A series' page, in Chromium."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from decision_audit.report import Identity
from decision_audit.report.series import SeriesAudit, render_series
from decision_audit.schema.base import Interval
from decision_audit.schema.follow_up import FollowUp
from decision_audit.schema.judgement import Verdict
from decision_audit.schema.request import AuditRequest
from tests.support.browser import DESKTOP, PHONE

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()
PROFIT = {"kind": "profit", "value": 40, "cost": 2}


def around(estimate):
    return Interval(estimate=estimate, low=estimate - 0.2, high=estimate + 0.2)


def entry(number, deploy="em", policy=PROFIT, delivered=None):
    request = AuditRequest(columns={"treatment": "coupon", "outcome": "<i>sale</i>"}, policy=policy)
    words = {"headline": f"Verdict {number}.", "summary": "", "goal": ""}
    verdict = Verdict(
        deploy=deploy, evidence="clear" if number > 1 else "untested", value=deploy and around(1), **words
    )
    followed = delivered and FollowUp(
        **{"candidate": "em", "people": 900, "treated": 300, "promise_basis": "experiment", "promise": "fell_short"},
        **{"promised": around(0.9), "delivered": around(delivered), "difference": around(delivered - 0.9)},
        **{"headline": "Short.", "summary": "It was short."},
    )
    identity = Identity("<b>x</b>", f"audit_{number}", datetime(2026, 2, 26, tzinfo=UTC) + timedelta(7 * number))
    return SeriesAudit(number, identity, request, verdict, [], deploy, False, followed)


SERIES = {
    "one void audit": [entry(1, deploy=None)],
    "campaigns": [entry(1), entry(2, delivered=0.31), entry(3, deploy=None, delivered=-0.4)],
    "two units": [entry(1, policy={"kind": "top_fraction", "fraction": 0.3}), entry(2), entry(3)],
    "long": [entry(number, delivered=0.3) for number in range(51, 151)],
}


@pytest.mark.parametrize("name", SERIES)
def test_it_is_legible_and_dates_every_audit(tab, name):
    tab.set_content(render_series("spring", SERIES[name]))
    for viewport in (DESKTOP, PHONE | {"width": 360}):
        tab.set_viewport_size(viewport)
        assert tab.evaluate(LAYOUT_FAULTS) == []
    assert tab.locator("h1").inner_text() == SERIES[name][-1].verdict.headline
    assert all(each.identity.date in tab.locator("#verdicts").inner_text() for each in SERIES[name][:3])
    assert not tab.locator("i").count()


def test_promises_stand_beside_deliveries_and_other_units_apart(tab):
    tab.set_content(render_series("spring", SERIES["campaigns"]))
    assert tab.locator("#promises .value b").all_inner_texts() == ["+900", "−400", "+900", "+310"]
    tab.set_content(render_series("spring", SERIES["two units"]))
    assert tab.locator("#value h3").all_inner_texts() == ["Audits 2 to 3", "Audit 1"]
