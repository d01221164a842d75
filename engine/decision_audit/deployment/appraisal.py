"""What a stored candidate expects of each new person, and whether its evidence covers them. No row needs another."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from decision_audit.arrays import Codes, Floats, Mask
from decision_audit.coverage.region import People
from decision_audit.data.design import read_eligible
from decision_audit.data.features import MISSING, RARE, Feature, side_by_side
from decision_audit.data.own_candidates import read_own
from decision_audit.data.tables import TableReader
from decision_audit.deployment.recipe import Recipe
from decision_audit.models.model import Model, with_effects
from decision_audit.policy.amounts import BUDGET, FRACTION, Amount, Limit, Rows, Terms
from decision_audit.policy.problem import Problem, at_arm, best_arm
from decision_audit.policy.reading import read_terms
from decision_audit.schema.policy import Policy, Profit


@dataclass(frozen=True)
class Given:
    """What a table says of its rows beside their features."""

    own: Floats  # the candidate's column, if it has one
    eligible: Mask
    terms: Terms

    @classmethod
    def read(cls, recipe: Recipe, name: str, reader: TableReader) -> Self:
        audit, rows = recipe.request, np.arange(reader.rows)
        has_column = recipe.candidates[name].kind not in ("model", "plain")
        own = read_own(reader, name, audit, rows) if has_column else np.zeros(reader.rows)
        terms = read_terms(audit, reader, rows).scaled(recipe.candidates[name].understated)
        return cls(own, read_eligible(reader, audit.policy.eligible, rows), terms)

    def take(self, rows: Rows) -> Self:
        return type(self)(self.own[rows], self.eligible[rows], self.terms.take(rows))


@dataclass(frozen=True)
class Appraisal:
    given: Given
    score: Floats
    profit: Floats  # (rows, arms)
    uncertain: list[Floats]  # like `profit`: each of `uncertain_amounts`
    covered: Mask

    @property
    def eligible(self) -> Mask:
        return self.given.eligible

    def allowed(self, *, extrapolate: bool) -> Mask:
        return self.eligible if extrapolate else self.eligible & self.covered

    def expected(self, amount: Amount) -> Floats:
        """(rows, arms): the spend, or what is used of a limit."""
        if not amount.rates:
            return np.broadcast_to(amount.constant, self.profit.shape)
        return self.uncertain[[id(each) for each in self.given.terms.uncertain_amounts].index(id(amount))]

    def problem(self, share: Floats, most: Floats | None = None) -> Problem:
        """By default the limits are per person of the population, of which each row is its `share`."""
        limits = self.given.terms.limits
        most = np.array([limit.most for limit in limits]) if most is None else most
        uses = [self.expected(limit.amount) for limit in limits]
        return Problem(self.profit, uses, most, share, any(limit.fills for limit in limits))

    def table_problem(self, policy: Policy) -> Problem:
        """In totals. A share is of the whole table, and the whole budget is the table's to spend."""
        rows = len(self.profit)

        def total(limit: Limit) -> float:
            if limit.name == BUDGET and isinstance(policy, Profit) and policy.budget:
                return policy.budget
            return int(limit.most * rows + 1e-9) if limit.name == FRACTION else limit.most * rows

        return self.problem(np.ones(rows), np.array(list(map(total, self.given.terms.limits)), float))


def appraise(
    recipe: Recipe, name: str, model: Model | None, people: People, given: Given, effects: Floats | None = None
) -> Appraisal:
    """The people may lack features that the candidate does not read. An estimator's `effects` replace the model's."""
    candidate, direction, terms = recipe.candidates[name], recipe.request.direction, given.terms
    if model:
        features, own_cuts = recipe.features, {}
        if candidate.features is not None:
            features = candidate.features
            own_cuts = {each.name: each.bin(people.numbers[each.name]) for each in features if each.kind != "text"}
        levels = model.predict(model_input(features, replace(people, codes={**people.codes, **own_cuts})))
        levels = levels if effects is None else with_effects(levels, effects)
    else:
        assert candidate.calibration
        levels = candidate.calibration.predict(given.own)
    profit, score = terms.profit.of(levels), 1.0 * (given.own > 0) if candidate.kind == "decision" else given.own
    if model:  # the improvement under each person's most profitable arm
        score = direction * (at_arm(levels[:, :, 0], 1 + best_arm(profit[:, 1:])) - levels[:, 0, 0])

    covered = np.ones(people.rows, bool)
    if recipe.coverage and (regions := recipe.coverage.regions(name)):
        covered = regions[0].covers(people)
        for region in regions[1:]:
            covered = covered if covered.all() else covered | region.covers(people)
    return Appraisal(given, score, profit, [amount.of(levels) for amount in terms.uncertain_amounts], covered)


def model_input(features: list[Feature], people: People) -> Codes:
    """A model that met no rare value reads a new one as missing, though coverage tells the two apart."""

    def column(feature: Feature) -> Codes:
        codes = people.codes[feature.name]
        return np.where(codes == RARE, MISSING, codes) if feature.kind == "text" and feature.other == MISSING else codes

    return side_by_side(map(column, features), people.rows)
