"""The four heuristic tests of a log's ranking."""

from decision_audit.numerals import tick
from decision_audit.report.outline import Block, Figure, Note, Notes, Table, Text
from decision_audit.schema.log_trust import Diagnostics, HeuristicTest, Violation

MOST_VIOLATIONS = 6
# A test that raises no alarm proves nothing, so it is not shown as passed.
LABELS = {"pass": "No alarm", "caution": "Unclear", "fail": "Alarm"}
QUESTIONS = {
    "propensity_skew": "Was the chance of treatment above a half for nearly everyone, or below it?",
    "bias_signs": "Can the direction of the bias be guessed?",
    "ranking_condition": "Would that bias keep people in order?",
    "consistent_moderation": "Do all the features tell the same story?",
}
CORRELATIONS = {"with_effect": "the effect", "with_baseline": "the untreated outcome"}


def four_tests(diagnostics: Diagnostics) -> Figure:
    notes = [
        Note(test.outcome, test.reason, QUESTIONS[test.name], _figures(test), LABELS[test.outcome])
        for test in diagnostics.tests
    ]
    blocks: list[Block] = [Text(_overall(diagnostics)), Notes(notes)]
    if diagnostics.violations:
        head = ["Feature that reverses the link", "Correlation with treatment", "With the effect"]
        blocks.append(Table(head, [_violation(each) for each in diagnostics.violations[:MOST_VIOLATIONS]]))
    return Figure("The four tests", "These tests can cast doubt on the log's ranking, but never prove it.", blocks)


def _overall(diagnostics: Diagnostics) -> str:
    """Without the test that it quotes, which follows at once."""
    return min((diagnostics.reason.removesuffix(test.reason) for test in diagnostics.tests), key=len)


def _figures(test: HeuristicTest) -> str:
    """Only these are missing from the tests' own words."""
    found = [
        f"with {other} at {_correlation(value)}"
        for name, other in CORRELATIONS.items()
        if (value := test.figures.get(name)) is not None
    ]
    return f"The chance of treatment correlates {' and '.join(found)}." if found else ""


def _correlation(value: float) -> str:
    return tick(round(value, 2))


def _violation(violation: Violation) -> list[str]:
    level = "" if violation.level is None else f" is `{violation.level}`"
    return [
        f"`{violation.feature}`{level}",
        _correlation(violation.with_propensity),
        _correlation(violation.with_effect),
    ]
