"""One part of one outcome, fitted on some rows: a baseline, what the arms have in common, and their departures."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from decision_audit.arrays import Floats
from decision_audit.data.sample import Sample
from decision_audit.models import tuning
from decision_audit.models.additive import PERIOD
from decision_audit.models.baseline import Baseline, fit_baseline
from decision_audit.models.basis import Basis
from decision_audit.models.beliefs import from_nothing, from_om, of_an_amount
from decision_audit.models.departures import fit_departures
from decision_audit.models.design import as_hint
from decision_audit.models.effect import fit_effect
from decision_audit.models.family import Family
from decision_audit.models.forms import Beliefs, Effect
from decision_audit.models.guide import Guide
from decision_audit.models.means import arm_means
from decision_audit.models.model import values_of
from decision_audit.models.nodes import Known, Linear, Node, sealed, weighted_sum
from decision_audit.models.outliers import tamed
from decision_audit.models.parts import Part
from decision_audit.models.residuals import Residuals
from decision_audit.models.terms import Term, mix

FEWEST_ROWS = 20


@dataclass(frozen=True)
class PartFit:
    part: Part
    baseline: Baseline
    effects: dict[str, Node]  # by model: each arm's effect on the response
    shares: Floats  # of the arms, in the rows that were fitted
    uses_features: bool = True

    def levels(self, name: str) -> Node:
        """The baseline holds the usual mix of arms, so the effects come on top of it less their mean."""
        mean, count = self.baseline.family.mean_node(self.baseline.index), len(self.shares)
        response = weighted_sum([(mean, np.ones(count)), (self.effects[name], np.eye(count) - self.shares[:, None])])
        return self.part.level_node(response, count)

    def expected(self, sample: Sample, probability: Floats, known: Known) -> Floats:
        """The first model's levels (rows, arms), moved by all that the context tells. `known` holds its nodes."""
        effects = known[next(iter(self.effects.values()))]
        mean = self.baseline.mean(known[self.baseline.index][:, 0] + self.baseline.adjustment(sample), probability)
        return self.part.levels((mean - np.einsum("ra,ra->r", probability, effects))[:, None] + effects)


def fit_part(
    part: Part,
    sample: Sample,
    probability: Floats,
    basis: Basis,
    names: tuple[str, ...],
    guide: Guide | None,
    known: Known,
    forest: Callable[[Residuals], Node] | None,
) -> PartFit:
    """`combined` corrects the guide's effects. Any other name is fitted on these rows alone, by the forest if any."""
    if _has_nothing_to_learn(sample, basis):
        return _fit_means(part, sample, names)
    if part.family.link != "logistic":
        sample = replace(sample, outcomes=tamed(sample.outcome)[:, None])
    baseline, index = fit_baseline(sample, part.family, basis, guide.index if guide else None, known)
    rows = sample.subsample(tuning.HINT_ROWS)
    hints = [as_hint(basis, sample.x[rows], index[rows], tuning.OWN_HINT)]
    residuals = Residuals(sample, probability, baseline, index, basis, guide.hints if guide else hints)
    each_arm, treated = np.eye(sample.arm_count), 1.0 * (np.arange(sample.arm_count) > 0)

    def for_part(beliefs: Beliefs) -> Beliefs:
        return of_an_amount(beliefs) if part.kind == "amount" else beliefs

    def alone() -> tuple[Node, Node]:
        beliefs, one = for_part(from_nothing(residuals, hints)), residuals.scales[0]
        if forest:  # its values on its own rows hold their noise, so the departures are told only the average
            average = Effect(mix([one], [residuals.average]), one, {})
            return forest(residuals), fit_departures(residuals, average, beliefs)
        common = fit_effect(residuals, beliefs)
        return common.term.node, fit_departures(residuals, common, beliefs)

    def combined(guide: Guide) -> tuple[Node, Node]:
        mixing = (treated * sample.arm_shares / (treated @ sample.arm_shares))[:, None]
        nodes = [weighted_sum([(guide.effects, weights)]) for weights in (mixing, (each_arm - mixing) * treated)]
        om, apart = values_of(nodes, sample.x, known)
        beliefs = for_part(from_om(residuals, guide.hints, Term(nodes[0], om[:, 0])))
        common = fit_effect(residuals, beliefs)
        return common.term.node, fit_departures(residuals, common, beliefs, Term(nodes[1], apart), guide.arm_hints)

    effects: dict[str, Node] = {}
    for name in names:
        common, departures = combined(guide) if guide and name == "combined" else alone()
        effects[name] = sealed(weighted_sum([(common, treated), (departures, each_arm)]))
    return PartFit(part, baseline, effects, sample.arm_shares)


def _has_nothing_to_learn(sample: Sample, basis: Basis) -> bool:
    """No feature varies, the rows are too few or lack a side, or the arm alone settles the outcome."""
    if len(sample) < FEWEST_ROWS or not basis.varying(sample.x.shape[1]) or sample.arm.all() or not sample.arm.any():
        return True
    by_arm = np.zeros(sample.arm_count)
    by_arm[sample.arm] = sample.outcome
    return bool((by_arm[sample.arm] == sample.outcome).all())


def _fit_means(part: Part, sample: Sample, names: tuple[str, ...]) -> PartFit:
    levels, by_period = arm_means(sample)
    if part.kind == "amount" and len(sample) < FEWEST_ROWS:  # a few buyers say nothing of how the arm moves it
        levels = np.full_like(levels, sample.mean(sample.outcome) if len(sample) else 1.0)
    shares = sample.arm_shares if len(sample) else np.full(sample.arm_count, 1 / sample.arm_count)
    centre = shares @ levels
    baseline = Baseline(Family("identity"), sealed(Linear(np.array([centre]))), {PERIOD: by_period}, levels - centre)
    return PartFit(part, baseline, dict.fromkeys(names, sealed(Linear(levels - levels[0]))), shares, False)
