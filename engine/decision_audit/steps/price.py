"""Gives each stored candidate its rule, from what its final model expects of the audited people."""

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers, subsample
from decision_audit.coverage.region import People
from decision_audit.deployment.appraisal import Given, appraise
from decision_audit.deployment.pricing import find_rule
from decision_audit.deployment.recipe import Recipe
from decision_audit.deployment.scorer import Scorer
from decision_audit.policy.amounts import Terms
from decision_audit.schema.request import LAST_RULE
from decision_audit.steps.fit import Fit
from decision_audit.threads import parallel_map

# Enough rows to expect this many treated people sets a limit's use to within about 1%.
TREATED_ROWS, MOST_ROWS = 10_000, 200_000
FEWEST_ROWS = 10_000  # where nothing is priced, they only size the exploration


def with_rules(scorer: Scorer, fit: Fit, terms: Terms) -> Scorer:
    """`terms` are in the rows of the source that decides."""
    recipe, source = scorer.recipe, fit.data.deciding
    rows = _priced_rows(recipe, len(source.rows))
    terms, weight = terms.take(rows), source.sample.weight[rows]
    people, share = _people(recipe, fit, rows), source.whole.eligible_share * weight / weight.sum()

    def add_rules(name: str) -> None:
        candidate, its_people = recipe.candidates[name], people
        own = fit.own[name][rows] if name in fit.own else np.zeros(len(rows))
        if name in recipe.request.columns.supplied:
            its_people = People(people.rows, {name: own, **people.numbers}, people.codes)
        everyone = np.ones(len(rows), bool)
        appraisal = appraise(
            recipe, name, scorer.models.get(name), its_people, Given(own, everyone, terms.scaled(candidate.understated))
        )
        problem = appraisal.problem(share)
        candidate.rule = find_rule(problem, name, candidate, own, appraisal.covered)
        if not appraisal.covered.all():
            candidate.extrapolating_rule = find_rule(problem, name, candidate, own, everyone)

    # The last rule has its own prices already, and users' estimators cannot be deployed.
    parallel_map(add_rules, [name for name in recipe.candidates if name not in (LAST_RULE, *scorer.estimators)])
    return scorer


def _priced_rows(recipe: Recipe, count: int) -> Integers:
    limited = [each for each in recipe.candidates.values() if each.limits and each.kind != "plain"]
    fewest_treated = min(filter(None, (sum(each.arm_shares[1:]) for each in limited)), default=1)
    return np.arange(count)[subsample(count, int(np.clip(TREATED_ROWS / fewest_treated, FEWEST_ROWS, MOST_ROWS)))]


def _people(recipe: Recipe, fit: Fit, rows: Integers) -> People:
    """The audit kept the numbers of only some rows. In any other, a bin's middle number stands for the row's own."""
    source = fit.data.deciding
    x, surveyed = source.sample.x[rows], source.sample.x[source.surveyed]
    at = np.searchsorted(source.surveyed, rows).clip(max=len(source.surveyed) - 1)
    known = source.surveyed[at] == rows
    numbers = {
        recipe.features[index].name: np.where(known, values[at], _middles(surveyed[:, index], values)[x[:, index]])
        for index, values in source.survey.items()
    }
    return People(len(rows), numbers, {each.name: column for each, column in zip(recipe.features, x.T, strict=True)})


def _middles(codes: Codes, numbers: Floats) -> Floats:
    """By code. Codes rise with the numbers, and a missing number comes last in both."""
    counts = np.bincount(codes, minlength=256)
    return np.sort(numbers)[(np.cumsum(counts) - (counts + 1) // 2).clip(max=len(numbers) - 1)]
