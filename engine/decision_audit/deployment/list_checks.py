"""What is checked of a table to score, and what is reported of its limits."""

import numpy as np
import pyarrow as pa

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.checks.populations import check_same_people
from decision_audit.data.design import group_by_key
from decision_audit.data.features import CODES
from decision_audit.data.tables import TableReader
from decision_audit.data.values import require
from decision_audit.deployment.recipe import Recipe, StoredCandidate
from decision_audit.deployment.tables import Survey
from decision_audit.errors import InputError
from decision_audit.names import in_a_row, match_column
from decision_audit.numerals import amount
from decision_audit.policy.amounts import BUDGET, FRACTION, Terms
from decision_audit.policy.problem import Problem
from decision_audit.schema.base import Interval
from decision_audit.schema.findings import Finding
from decision_audit.schema.judgement import LimitUse
from decision_audit.wording import limit_name, percent

NEARLY_ALL, FEWEST_ROWS, NOTABLE = 0.97, 20, 0.02
WELL_PAST, MANY_ROWS = 1.1, 1_000


def read_ids(reader: TableReader, name: str | None) -> dict[str, pa.Array]:
    """The id column under the table's own name for it. A person gets one decision, so each needs one row."""
    if not name:
        return {}
    ids, rows = reader.identifiers(name), np.arange(reader.rows)
    if ids.null_count:
        present = ids.is_valid().to_numpy(zero_copy_only=False)
        require(present, rows, "missing_values", f"The id `{name}` is missing in {{rows}} of {reader.title}.")
    if (person := group_by_key(ids)) is not None:
        message = (
            f"The id `{name}` repeats in {{rows}} of {reader.title}. A person gets one decision, so keep one row each."
        )
        require(np.unique(person, return_index=True)[1][person] == rows, rows, "repeated_id", message)
    return {match_column(name, reader.names, reader.title): ids}


def check_share(terms: Terms, most: Floats, rows: int) -> None:
    for limit, people in zip(terms.limits, most, strict=True):
        if limit.name == FRACTION and people < 1:
            raise InputError(
                "table_too_small",
                f"A list treats at most {100 * limit.most:g}% of its rows, which of {rows:,} is nobody. To decide for "
                "a few people at a time, make a deployment: it keeps the cut that the audit found.",
            )


def check_mostly_covered(survey: Survey, rows: int) -> None:
    causes = survey.outside.most_common(1)
    if causes and rows >= FEWEST_ROWS and causes[0][1] >= NEARLY_ALL * rows:
        raise InputError(
            "table_not_covered",
            f"In {causes[0][0]}, {percent(causes[0][1] / rows)} of this table lies outside what the audit saw. "
            "Check its units or, if it holds dates that have moved on, audit again on the number of days since. To "
            "decide for these people all the same, set `extrapolate`.",
        )


def against_the_audit(recipe: Recipe, survey: Survey, rows: int) -> tuple[tuple[Floats, Floats], tuple[int, int]]:
    """The audited people's and a table's shares of each feature's codes, and their numbers."""
    audited = np.array(recipe.feature_shares).reshape(-1, CODES)[: len(survey.code_counts)]
    return (audited, survey.code_counts / rows), (recipe.judged_units, rows)


def check_table(recipe: Recipe, survey: Survey, covered: Mask, *, guarded: bool) -> list[Finding]:
    rows, causes = len(covered), survey.outside.most_common(3)
    findings = check_same_people(
        recipe.features,
        *against_the_audit(recipe, survey, rows),
        "scored_population_differs",
        "This table differs from the audited people in {features}, so the audit's values may not hold.",
    )
    if guarded and (uncovered := int(np.sum(~covered))) > NOTABLE * rows:
        message = (
            f"{uncovered:,} rows ({percent(uncovered / rows)}) are unlike anyone the evidence covers, in "
            f"{in_a_row([cause for cause, count in causes if count > NOTABLE * uncovered])}, and are left untreated."
        )
        findings.insert(0, Finding(code="rows_not_covered", severity="warning", message=message))
    return findings


def check_limits(limits: list[LimitUse], rows: int) -> list[Finding]:
    """Only a deployment's list can pass a limit. Among a few people, a limit per person means nothing."""
    passed = [
        f"{amount(use.used.estimate)} of {amount(use.most)} for {limit_name(use.limit)}"
        for use in limits
        if use.used.estimate > WELL_PAST * use.most > 0 and (use.limit == BUDGET or rows >= MANY_ROWS)
    ]
    if not passed:
        return []
    message = (
        f"This list uses {in_a_row(passed)}. A deployment decides for each person alone, and cannot cap a "
        "total. For a hard cap, make the list from the audit."
    )
    return [Finding(code="list_exceeds_limit", severity="warning", message=message)]


def list_limits(terms: Terms, problem: Problem, arm: Integers, candidate: StoredCandidate) -> list[LimitUse]:
    """An uncertain total is as unsure, for each person treated, as the audit's measurement of it."""
    measured, uses = {use.limit: use.used for use in candidate.limits}, []
    people = np.count_nonzero(arm) / (sum(candidate.arm_shares[1:]) or 1)
    for limit, most, use in zip(terms.limits, problem.most, problem.uses, strict=True):
        total, audited = problem.total(use, arm), measured.get(limit.name)
        reach = people * (audited.high - audited.low) / 2 if audited and limit.amount.rates else 0.0
        uses.append(LimitUse.of(limit.name, most, Interval(estimate=total, low=total - reach, high=total + reach)))
    return uses
