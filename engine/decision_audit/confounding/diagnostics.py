"""The four heuristic tests of the paper's section 5.2. It gives no cut-offs; docs/log-alone.md measures these."""

import numpy as np

from decision_audit.confounding.patterns import Link, Patterns
from decision_audit.names import listing
from decision_audit.schema.log_trust import Diagnostics, HeuristicTest, Outcome, Violation
from decision_audit.wording import percent

CONSISTENT, MOSTLY = 0.9, 0.75  # shares of the people
# The propensity is split when this share of the people lies beyond this margin on each side of a half.
SPLIT_SHARE, SPLIT_MARGIN = 0.3, 0.1
# Correlations: a feature's below FAINT and the propensity's below SIGNED have no sign.
FAINT, SIGNED, NOTABLE, STRONG = 0.03, 0.1, 0.2, 0.3
MANY_VIOLATIONS, MOST_LISTED = 3, 30

OPENINGS: dict[Outcome, str] = {
    "pass": "None of the four tests finds a sign that bias has distorted the log's ranking.",
    "caution": "The four tests cannot tell whether bias has distorted the log's ranking.",
    "fail": "The four tests find a sign that bias may have distorted the log's ranking.",
}
CLOSINGS: dict[Outcome, str] = {
    "pass": "That is no assurance: in simulations, useless rankings passed about as often as useful ones.",
    "caution": "That is their usual answer, for useful and useless rankings alike.",
    "fail": "That leaves the ranking unsupported, not disproved: in simulations, most that failed were useful.",
}


def diagnose(patterns: Patterns) -> Diagnostics:
    violations = _violations(patterns)
    tests = [
        _propensity_skew(patterns),
        _bias_signs(patterns),
        _ranking_condition(patterns),
        _consistent_moderation(patterns, violations),
    ]
    worst = max(tests, key=lambda test: list(OPENINGS).index(test.outcome))
    cause = [] if worst.outcome == "pass" else [worst.reason]
    return Diagnostics(
        outcome=worst.outcome,
        reason=" ".join([OPENINGS[worst.outcome], CLOSINGS[worst.outcome], *cause]),
        tests=tests,
        violations=violations[:MOST_LISTED],
    )


def _sign(correlation: float | None) -> int:
    return 0 if correlation is None or abs(correlation) < SIGNED else int(np.sign(correlation))


def _propensity_skew(patterns: Patterns) -> HeuristicTest:
    above, below = patterns.share_above(0.5), patterns.share_below(0.5)
    split = min(patterns.share_above(0.5 + SPLIT_MARGIN), patterns.share_below(0.5 - SPLIT_MARGIN))
    low, high = np.quantile(patterns.propensity, [0.01, 0.99], weights=patterns.share, method="inverted_cdf")
    outcome: Outcome = "pass" if max(above, below) >= CONSISTENT else "fail" if split >= SPLIT_SHARE else "caution"
    usual = "more" if above > below else "less"
    reasons = {
        "pass": f"Treatment was {usual} likely than not for {percent(max(above, below))} of people.",
        "caution": "Treatment was neither likely nor unlikely throughout: its chance runs from "
        f"{percent(low)} to {percent(high)}.",
        "fail": f"The chance of treatment runs from {percent(low)} to {percent(high)}, with many people at each "
        "end, so hidden bias would bend the ranking in opposite ways for them.",
    }
    figures = {"share_above_half": above, "share_on_each_side": split, "propensity_p1": low, "propensity_p99": high}
    return HeuristicTest(name="propensity_skew", outcome=outcome, figures=figures, reason=reasons[outcome])


def _bias_signs(patterns: Patterns) -> HeuristicTest:
    effect, baseline = _sign(patterns.with_effect), _sign(patterns.with_baseline)
    words = {1: "higher", 0: "similar", -1: "lower"}
    reason = (
        f"People who were likelier to be treated have {words[effect]} estimated effects, and {words[baseline]} "
        "outcomes when left untreated"
    )
    return HeuristicTest(
        name="bias_signs",
        outcome="pass" if effect and baseline else "caution",
        figures={"with_effect": patterns.with_effect, "with_baseline": patterns.with_baseline},
        reason=reason + ("." if effect and baseline else ", so the direction of hidden bias cannot be guessed."),
    )


def _ranking_condition(patterns: Patterns) -> HeuristicTest:
    """Theorem 2, Eq. 30, person by person."""
    effect, baseline, holds = patterns.with_effect or 0, patterns.with_baseline or 0, None
    outcome: Outcome = "caution"
    reason = "Without the direction of hidden bias, it cannot be said whether that bias keeps people in order."
    if sign := _sign(effect) * _sign(baseline):
        holds = patterns.share_above(0.5) if sign > 0 else patterns.share_below(0.5)
        reason = f"Hidden bias that acts like the recorded features would keep {percent(holds)} of people in order."
        if holds >= CONSISTENT:
            outcome = "pass"
        elif holds <= 1 - MOSTLY:
            outcome = "fail" if min(abs(effect), abs(baseline)) >= STRONG else "caution"
            reason = (
                f"Hidden bias that acts like the recorded features would work against the true order for "
                f"{percent(1 - holds)} of people{'' if outcome == 'fail' else ', though the signs of that are weak'}."
            )
    return HeuristicTest(name="ranking_condition", outcome=outcome, figures={"share_holding": holds}, reason=reason)


def _strength(link: Link | Violation) -> float:
    return min(abs(link.with_propensity), abs(link.with_effect))


def _violations(patterns: Patterns) -> list[Violation]:
    """The strongest first, and a text feature once, by its worst level."""
    sign, found = _sign(patterns.with_effect), dict[str, Violation]()
    for link in sorted(patterns.links, key=_strength, reverse=True):
        if _strength(link) >= FAINT and sign * link.with_propensity * link.with_effect < 0:
            found.setdefault(link.feature, Violation(**vars(link), strong=_strength(link) >= STRONG))
    return list(found.values())


def _consistent_moderation(patterns: Patterns, violations: list[Violation]) -> HeuristicTest:
    notable = [violation for violation in violations if _strength(violation) >= NOTABLE]
    failed = len(notable) >= MANY_VIOLATIONS or any(violation.strong for violation in violations)
    outcome: Outcome = "fail" if failed else "caution"
    if not _sign(patterns.with_effect):
        reason = "Estimated effects do not follow the chance of treatment, so there is no pattern to contradict."
    elif violations:
        names = listing((violation.feature for violation in (notable if failed else violations)), 3)
        degree = "clearly" if failed else "mildly" if notable else "slightly"
        reason = f"The link between the chance of treatment and the effect is {degree} reversed along {names}."
    else:
        outcome, reason = ("pass", "No feature reverses the link between the chance of treatment and the effect.")
    figures = {
        "features_linked": len({link.feature for link in patterns.links if _strength(link) >= FAINT}),
        "violations": len(violations),
        "strongest_violation": max(map(_strength, violations), default=None),
    }
    return HeuristicTest(name="consistent_moderation", outcome=outcome, figures=figures, reason=reason)
