"""The reports as a reader meets them, in Chromium."""

import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from decision_audit.report import Identity, render_audit
from decision_audit.report.audit.terms import shown
from decision_audit.schema.base import Interval
from decision_audit.schema.judgement import Comparison
from tests.engine.report.examples import AUDITS, EXAMPLES, HOSTILE, HOSTILE_SCORE, finished, page_of
from tests.support.browser import DESKTOP, PHONE

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()
LEAST_CONTRAST = Path(__file__).with_name("least_contrast.js").read_text()
MADE = datetime(2026, 3, 5, 9, 30, tzinfo=UTC)
IDENTITY = Identity("Spring <coupon>", "audit_0661e8b3", MADE, "weekly-coupon", {"experimental": "test.csv"})


def show(tab, html, viewport=DESKTOP):
    tab.set_viewport_size(viewport)
    tab.set_content(html)


def figure(tab, title):
    return tab.locator("figure, .absent").filter(has=tab.get_by_role("heading", name=title, exact=True))


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_page_is_small_and_whole(name):
    html = page_of(name)
    assert len(html.encode()) < 150_000
    assert not re.search(r"<(script|img|iframe|object|a)\b|url\(|@import|https?:", html)
    assert not re.search(r"\b(nan|inf|None)\b", html)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_is_legible_on_a_desktop_and_a_phone(tab, name):
    show(tab, page_of(name))
    assert tab.evaluate(LAYOUT_FAULTS) == []
    assert tab.evaluate(LEAST_CONTRAST) >= 4.5
    tab.set_viewport_size(PHONE | {"width": 360})
    assert tab.evaluate(LAYOUT_FAULTS) == []


@pytest.mark.parametrize("name", AUDITS)
def test_the_verdict_leads_and_every_finding_and_absence_is_explained(tab, name):
    result = finished(name).result
    show(tab, page_of(name))
    assert tab.locator("h1").inner_text() == re.sub("`", "", result.verdict.headline)
    assert (tab.locator("section").first.get_attribute("id") == "findings") == bool(result.checks)
    text = tab.locator("main").inner_text().replace("`", "")
    reasons = [reason for section, reason in result.not_applicable.items() if "." not in section]
    for said in [*reasons, *(finding.message for finding in result.checks)]:
        assert said.replace("`", "") in text


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
@pytest.mark.parametrize("name", sorted(AUDITS.keys() - {"hostile"}))
def test_the_first_screen_holds_the_action_the_gain_the_evidence_and_the_next_step(tab, name, viewport):
    result = finished(name).result
    show(tab, render_audit(result, IDENTITY), viewport)
    for part in ("time", "h1", ".evidence", ".next", *[".stats > div"] * bool(result.verdict.deploy)):
        box = tab.locator(part).first.bounding_box()
        assert box["y"] + box["height"] <= viewport["height"], part


def test_a_name_in_the_headline_stays_on_one_line_with_its_comma(tab):
    show(tab, page_of("offers"), PHONE)
    names = tab.locator("h1 span")
    assert names.count() > 1 and names.last.inner_text().endswith(".")
    assert set(names.evaluate_all("names => names.map(name => name.firstChild.getClientRects().length)")) == {1}


def test_a_report_can_be_told_from_last_weeks(tab):
    show(tab, render_audit(finished("both").result, IDENTITY))
    assert tab.title().startswith("Spring <coupon>, 5 March 2026: ")
    assert tab.locator(".subject").first.locator("> *").all_inner_texts() == [
        "Spring <coupon>",
        "5 March 2026",
        "Series weekly-coupon",
    ]
    record = figure(tab, "The record").inner_text()
    assert all(fact in record for fact in ("audit_0661e8b3", "5 March 2026, 09:30 UTC", "test.csv: 1,500 rows"))


def test_the_gains_are_per_thousand_and_over_the_population(tab):
    result = finished("scores alone").result.model_copy(deep=True)
    chosen = result.verdict.deploy = result.candidates[0].name
    result.verdict.value = result.verdict.rival = None  # as 0.1.0 stored it
    result.candidates[0].value = Interval(estimate=0.0463, low=0.0303, high=0.0623)
    # Recorded the other way round, so that the sign must be turned.
    behind = Comparison(a="random", b=chosen, difference=Interval(estimate=-0.0277, low=-0.0411, high=-0.0143))
    result.comparisons.insert(0, behind)
    show(tab, render_audit(result))
    assert tab.locator(".stats b").all_inner_texts() == ["+46.3", "+46,300", "+27.7"]
    intervals = [text.removeprefix("95% interval ") for text in tab.locator(".stats .aside").all_inner_texts()]
    assert intervals == ["30.3 to 62.3", "30,300 to 62,300", "14.3 to 41.1"]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_a_dot_lies_at_its_value_on_the_printed_scale(tab, viewport):
    show(tab, page_of("both"), viewport)
    chart = figure(tab, "The candidates")
    ticks = {float(each.text_content().replace("−", "-")): centre(each) for each in chart.locator("text").all()}
    pixels = (ticks[max(ticks)] - ticks[0]) / max(ticks)
    drawn = [(centre(dot) - ticks[0]) / pixels for dot in chart.locator("circle").all()]
    assert drawn == pytest.approx([1_000 * each.value.estimate for each in shown(finished("both").result)], abs=0.5)


def test_extrapolation_is_marked(tab):
    points = finished("both").result.learning_curve.points
    show(tab, page_of("both"))
    chart = figure(tab, "Learning curve")
    shade = chart.locator(".shade").bounding_box()["x"]
    beyond = [dot for dot in chart.locator(".plot circle").all() if centre(dot) > shade + 1]
    assert len(beyond) == sum(point.extrapolated for point in points) > 0
    assert {dot.get_attribute("class") for dot in beyond} == {"dashed"}


def test_a_void_verdict_promises_no_gain(tab):
    assert finished("void").result.verdict.deploy is None
    show(tab, page_of("void"))
    assert tab.locator(".stats, .tag:text-is('Verdict')").count() == 0
    assert "No verdict" in tab.locator(".evidence").inner_text()
    assert "Run a test" not in tab.locator("body").text_content()


def test_a_log_alone_is_never_shown_as_tested(tab):
    show(tab, page_of("log alone"))
    assert "Untested" in tab.locator(".evidence").inner_text()
    assert "95% interval" not in tab.locator(".stats").inner_text()
    assert "come from the log" in tab.locator(".banner").inner_text()
    assert figure(tab, "The four tests").locator(".notes li").count() == 4
    assert figure(tab, "Sensitivity").get_by_role("img").count() == 4


@pytest.mark.parametrize(("name", "deploy"), [("treat nobody", "nobody"), ("treat everyone", "everyone")])
def test_a_model_that_decides_the_same_is_not_called_ahead_or_behind(tab, name, deploy):
    assert finished(name).result.verdict.deploy == deploy
    show(tab, page_of(name))
    assert "the same decisions" in tab.locator(".stats").inner_text()


def test_fewer_is_shown_as_a_gain(tab):
    show(tab, page_of("less is better"))
    assert "cases of churn avoided" in figure(tab, "The candidates").locator("caption").inner_text()
    assert figure(tab, "Uplift curves").locator(".measure").inner_text().count("churn avoided") == 1
    assert figure(tab, "Average effect").locator(".value b").first.inner_text().startswith("−")


def test_names_stay_text_and_nothing_is_fetched(tab, tmp_path):
    path, requested = finished("hostile").write_report(tmp_path / "report.html"), []
    page = tab.context.browser.new_page()
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    assert requested == [path.as_uri()]
    assert page.locator("script, img, [onload], [onerror]").count() == 0
    assert {*HOSTILE.values(), HOSTILE_SCORE} <= set(page.locator("code").all_text_contents())


def test_a_screen_reader_gets_headings_and_numbers(tab):
    show(tab, page_of("both"))
    assert tab.locator("h1").count() == 1
    assert tab.locator("svg:not([aria-label]):not([aria-hidden]):not([aria-hidden] *):not(svg svg)").count() == 0
    assert tab.locator(".plot").count() == tab.locator("details table").count() > 0
    assert figure(tab, "The candidates").get_by_role("rowheader").count() == len(finished("both").result.candidates)


def test_it_prints_on_a_few_pages(tab):
    show(tab, page_of("both"))
    assert 3 <= len(re.findall(rb"/Type\s*/Page\b", tab.pdf(format="A4"))) <= 8


def test_a_notebook_keeps_its_own_style(tab):
    audit = finished("hostile")
    show(tab, f"<h1>Notebook</h1>{audit._repr_html_()}")
    assert tab.locator("h1").evaluate("node => getComputedStyle(node).fontSize") == "32px"
    assert tab.locator("body > *").count() == 2
    assert tab.frame_locator("iframe").locator("h1").inner_text() == audit.result.verdict.headline.replace("`", "")


def test_rendering_loads_no_numeric_library():
    script = (
        "import sys; from decision_audit.report import Identity, render_audit;"
        "from decision_audit.schema.result import AuditResult;"
        "render_audit(AuditResult.model_validate_json(sys.stdin.buffer.read()));"
        "print(*sorted({'numpy', 'pandas', 'pyarrow', 'scipy', 'lightgbm'} & sys.modules.keys()))"
    )
    stored = finished("both").result.model_dump_json().encode()
    loaded = subprocess.run([sys.executable, "-c", script], input=stored, capture_output=True, check=True)
    assert loaded.stdout.split() == []
