"""What the reports say: in the right units, with no two parts at odds, and nothing that does not apply."""

import gzip
import html
import json
import re
from typing import get_args

import pytest

from decision_audit.confounding.sweeps import NO_GAIN
from decision_audit.flat_tables import TableName, flat_table
from decision_audit.report import render_audit
from decision_audit.schema.base import Interval
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.result import AuditResult
from decision_audit.units import Measure
from decision_audit.wording import gains, percent
from tests.engine.report.examples import AUDITS, finished, page_of
from tests.migrations.stored_audit import FOLDER

GAIN = Interval(estimate=0.0481, low=0.0303, high=0.0659)
PROFIT = {"kind": "profit", "value": 1, "cost": 0}


def words(page):
    body = re.sub(r"<svg.*?</svg>", "", page.partition("<body>")[2], flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", re.sub("</?code>", "", body))).split())


def chapters(page):
    return re.findall(r'<section id="(\w+)"', page)


def changed(name):
    return finished(name).result.model_copy(deep=True)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"units": {"outcome_is": "count"}}, "48.1 cases of `y` per 1,000 people (95% interval 30.3 to 65.9)"),
        ({"units": {"outcome_is": "amount"}}, "0.0481 units of `y` per person (95% interval 0.0303 to 0.0659)"),
        ({"units": {"outcome": "orders"}, "goal": "less"}, "48.1 orders avoided per 1,000 people"),
        ({"units": {"outcome": "£", "outcome_is": "amount"}}, "£0.0481 in `y` per person"),
        ({"units": {"currency": "€"}, "policy": PROFIT}, "€48.10 in profit per 1,000 people (95% interval €30.30 to"),
        ({"units": {"currency": "CHF"}, "policy": PROFIT}, "48.1 CHF in profit per 1,000 people"),
    ],
)
def test_a_gain_is_worded_in_the_units_of_the_request(asked, said):
    request = AuditRequest.model_validate({"columns": {"treatment": "t", "outcome": "y"}} | asked)
    assert gains(GAIN, request).startswith(f"gains {said}")


@pytest.mark.parametrize(("name", "whom"), [("test scores", "per person"), ("both", "per 1,000 people")])
def test_an_amount_is_per_person_and_a_rate_per_thousand_unasked(name, whom):
    other = ({"per person", "per 1,000 people"} - {whom}).pop()
    for text in (words(page_of(name)), finished(name).result.verdict.summary):
        assert whom in text and other not in text


@pytest.mark.parametrize("name", AUDITS)
def test_the_opening_and_the_chart_give_the_verdicts_value_in_the_same_digits(name):
    result, text = finished(name).result, words(page_of(name))
    if result.verdict.deploy not in (None, "nobody"):
        measure = Measure.of_value(result.provenance.request)
        estimate, low, high = measure.numbers(result.verdict.value, signed=True)
        assert f"Gain over treating nobody {estimate} " in text
        bare = Measure("", measure.per).numbers(result.verdict.value, signed=True)
        assert "{} {} to {}".format(*bare) in text or f"the verdict expects {estimate} " in text
        assert f"{low} to {high}" in text


def test_a_rival_with_a_better_chance_is_explained():
    result = changed("both")
    chosen, rival = sorted(result.candidates[:2], key=lambda each: each.name != result.verdict.deploy)
    chosen.chance_best, rival.chance_best = 0.19, 0.81
    assert "looks better by these measurements alone. The verdict still goes to" in words(render_audit(result))


def test_break_even_leaves_open_what_its_interval_leaves_open():
    result = changed("both")
    even = result.break_even
    even.case, even.ratio, even.chance_pays = "no_benefit", None, 0.48
    even.benefit_per_decision = Interval(estimate=-0.001, low=-0.03, high=0.028)
    assert re.search(r"it is open whether switching would repay the experiment\.[^.]* 48%", words(render_audit(result)))


def test_break_even_does_not_call_open_what_has_almost_no_chance():
    result = changed("both")
    result.break_even.chance_pays = 0.001
    result.break_even.benefit_per_decision = Interval(estimate=0.001, low=-0.03, high=0.032)
    assert "too close to call. Over your population, the chance that" in words(render_audit(result))
    result.break_even.benefit_per_decision = Interval(estimate=0, low=0, high=0)
    assert "The two models are worth the same" in words(render_audit(result))


def test_head_to_head_does_not_settle_a_lead_that_the_opening_leaves_open():
    result = changed("both")
    verdict = result.verdict
    pair = next(each for each in result.comparisons if {each.a, each.b} == {verdict.deploy, verdict.rival})
    pair.a, pair.b, pair.difference = verdict.deploy, verdict.rival, GAIN
    verdict.lead = Interval(estimate=0.015, low=-0.003, high=0.033)
    text = words(render_audit(result))
    assert "Against treating at random Ahead as measured, but that may be luck" in text
    assert "the verdict puts its lead over treating at random at +15.0 " in text
    verdict.lead = GAIN
    text = words(render_audit(result))
    assert "Against treating at random Ahead +48.1" in text and "puts its lead" not in text


def test_everyone_is_never_over_99_percent():
    assert [percent(share) for share in (1 - 1e-12, 1 - 1e-6)] == ["100%", "over 99%"]


def test_the_chapter_on_testing_says_what_it_lacks_for_an_answer():
    assert "Would more testing pay? That depends on how many people" in words(page_of("experiment alone"))
    assert "That depends on how many people" not in words(page_of("both"))


def test_the_change_in_the_outcome_is_shown_only_where_it_is_not_the_gain():
    assert "What changes" not in words(page_of("treat everyone"))
    assert "What changes" in words(page_of("budget"))


def test_a_test_of_the_log_is_never_shown_as_passed():
    result = changed("log alone")
    result.diagnostics.tests[0].outcome = "pass"
    text = words(render_audit(result))
    assert "No alarm" in text and not re.search(r"\b[Pp]ass", text)


@pytest.mark.parametrize("design", ["uniform", "targeted"])
def test_the_page_and_the_table_mark_the_plans_one_recommendation(design):
    result = changed("both")
    plan, option = result.experiment_plan, result.experiment_plan.options[0]
    plan.targeted = {"size": option.size, "exploration": 0.15, "lowest_probability": 0.1, "highest_probability": 0.9}
    plan.targeted |= {"expected_net_gain": 2e9 if design == "targeted" else 1, "chance_pays": 0.5}
    option.expected_net_gain, option.treated_share = 1e9, 0.3
    result = AuditResult.model_validate(result.model_dump(warnings=False))
    text, targeted = words(render_audit(result)), design == "targeted"
    assert re.findall(r"([\d,]+) people Advised (\w+)", text) == [
        (f"{option.size:,}", "Reverse" if targeted else "Treat")
    ]
    assert f"Next step Run a test on {option.size:,} people, and {'let chance' if targeted else 'treat 30%'}" in text
    advised = [row for row in flat_table(result, "experiment_plan").to_pylist() if row["advised"]]
    assert [(row["design"], row["size"]) for row in advised] == [(design, option.size)]


@pytest.mark.parametrize("name", AUDITS)
def test_no_phrase_needs_decoding_and_a_threshold_is_named_only_where_there_is_one(name):
    text = words(page_of(name))
    assert not re.search(
        r"Flip \d|in the other direction|Γ|Does not apply|tipping point|in expectation|\b[OE]M\b", text
    )
    assert "threshold" not in text or finished(name).result.provenance.request.policy.kind == "threshold"


@pytest.mark.parametrize("name", ["both", "offers", "treat everyone"])
def test_the_advised_design_is_the_one_in_the_plans_own_fields(name):
    plan = finished(name).result.experiment_plan
    assert plan.size == (plan.advised.size if plan.advised else 0)
    assert (plan.design == "targeted") == (plan.advised is not None and plan.advised is plan.targeted)


def test_no_sweep_says_that_a_model_pays_beside_one_that_finds_no_gain():
    result = changed("log alone")
    result.sensitivity.hidden_confounder.points[0].value, result.sensitivity.hidden_confounder.summary = -1, NO_GAIN
    text = words(render_audit(result))
    assert NO_GAIN in text and "pays unless" not in text


def test_chapters_that_do_not_apply_are_left_out():
    assert chapters(page_of("plain comparison")) == ["consequences", "options", "effects", "provenance"]
    assert "log" not in chapters(page_of("experiment alone"))
    assert {"people", "experimenting", "log"} <= set(chapters(page_of("both")))


def test_several_offers_are_shown_by_their_labels_with_their_costs_and_limits():
    result, text = finished("offers").result, words(page_of("offers"))
    chosen = next(each for each in result.candidates if each.name == result.verdict.deploy)
    for arm, share in chosen.arm_shares.items():
        assert share < 0.01 or re.search(rf"{arm}\)? About [\d,]+ people {share:.0%}", text)
    assert f"Costs and payouts €{round(chosen.spend.estimate * 1e6, -3):,.0f} over all 1,000,000 people" in text
    assert "and the limit is €500,000. The chance of staying within it is" in text
    for said in ("The guardrail on unsubscribed", "Change in unsubscribed", "Your rule current_rule", "to peak at"):
        assert said in text
    assert result.verdict.covers.replace("`", "") in text
    for part in ("The plan weighs a test of", "This chapter describes", "The effects here are those of"):
        assert f"{part} {result.main_arm} alone" in text


def test_each_of_twenty_arms_has_its_effect_but_only_the_best_are_rivals():
    text = words(page_of("twenty arms"))
    assert len(re.findall(r"offer \d+ [+−]", text.partition("By arm")[2].partition("Who responds")[0])) == 20
    assert len(re.findall(r"Giving offer \d+ at random", text)) == 5


def test_a_single_arm_that_is_not_shown_is_worded_as_one():
    result = changed("twenty arms")
    assert "one of the 15 weakest arms" in words(render_audit(result))
    dropped = [each for each in result.candidates if each.name.startswith("random: ")][6:]
    result.candidates = [each for each in result.candidates if each not in dropped]
    assert "just the weakest arm is not shown" in words(render_audit(result))


def test_the_rule_to_type_is_shown_whole_and_only_beside_its_own_model():
    result = changed("both")
    result.verdict.deploy = result.rule.model
    text = words(render_audit(result))
    assert result.rule.conditions and all(each.when.replace("`", "") in text for each in result.rule.conditions)
    assert f"this rule {'loses' if result.rule.gives_up.estimate > 0 else 'gains'} " in text
    result.verdict.deploy = "random"
    assert "What to do" not in words(render_audit(result))


def test_periods_that_the_verdict_passes_over_are_marked():
    periods = finished("periods").result.periods
    assert words(page_of("periods")).count("too old for the verdict") == sum(not each.used for each in periods) > 0


def test_a_result_of_the_first_release_still_renders_and_flattens():
    stored = json.loads(gzip.decompress((FOLDER / "0.1.0.json.gz").read_bytes()))["job"]["result"]
    result = AuditResult.model_validate(stored)
    value = next(each.value for each in result.candidates if each.name == result.verdict.deploy)
    text = words(render_audit(result))
    assert result.verdict.headline.replace("`", "") in text and "None" not in text
    assert float(re.search(r"Gain over treating nobody (\S+) ", text)[1]) == pytest.approx(
        1e3 * value.estimate, abs=0.5
    )
    assert "targeted experiment on 80,000" in result.experiment_plan.summary
    assert "80,000 people Advised Reverse" in text and "Next step Run a test on 80,000 people, and let chance" in text
    tables = {name: flat_table(result, name).to_pylist() for name in get_args(TableName)}
    assert tables["verdict"][0]["value"] == value.estimate
    assert len(tables["candidates"]) == len(result.candidates) and tables["arm_shares"] == []
