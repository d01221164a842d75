"""What being treated at all does, as a Bayesian regression.

    effect(x) = slope × OM(x) + scale(x) × (shift + slope × baseline(x) + Σ curves(x) + segments(x))

No one form of effect wins everywhere. It may add to the outcome or multiply its odds, vary much or hardly at all, and
follow curves or segments. Each form counts by its prior chance times its marginal likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from decision_audit.arrays import Floats
from decision_audit.models import tuning
from decision_audit.models.design import Hint
from decision_audit.models.nodes import ONE, Curves, Product, weighted_sum
from decision_audit.models.residuals import Residuals
from decision_audit.models.segments import find_segments
from decision_audit.models.shrinkage import Posterior
from decision_audit.models.terms import Term, mix

NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Beliefs:
    """What is expected of an effect before the rows are seen."""

    forms: Sequence[tuning.Form]
    variance: float  # between people, beyond what OM tells
    hints: Sequence[Hint]
    om: Term | None = None
    average_sd: float | None = None  # how far the average effect may be from OM's, or zero; None if it may be anything
    om_average: bool = True


@dataclass(frozen=True)
class Effect:
    term: Term
    scale: Term  # the forms' scales, each by its weight
    curves: dict[int, Floats]  # by feature, likewise


def average_forms(residuals: Residuals, beliefs: Beliefs) -> Effect:
    forms = [form for form in beliefs.forms if form.multiplies < len(residuals.scales)]
    with_segments = any(form.segments for form in forms)
    scaled = [_Scaled(residuals, scale, beliefs, with_segments=with_segments) for scale in residuals.scales]
    changes, evidence = zip(*(scaled[form.multiplies].solve(form) for form in forms), strict=True)
    weights = softmax(evidence + np.log([form.chance for form in forms]))
    weights[weights < NEGLIGIBLE] = 0  # they would make the model larger and no better
    weights /= weights.sum()

    effects, scales, totals, on_shapes = [], [], [], np.zeros(len(residuals.design.owners))
    for multiplies, each in enumerate(scaled):
        own = [place for place, form in enumerate(forms) if form.multiplies == multiplies]
        if total := weights[own].sum():
            change = weights[own] @ np.array([changes[place] for place in own])
            effects.append(each.effect(change / total))
            scales.append(each.scale)
            totals.append(total)
            on_shapes += change[len(each.terms) :]
    effect = Effect(mix(effects, totals), mix(scales, totals), residuals.design.curves(on_shapes))
    return effect if residuals.likelihood.shared is None else _for_people(effect, residuals, beliefs.average_sd)


def _for_people(effect: Effect, residuals: Residuals, average_sd: float | None) -> Effect:
    """At the average over people. Shared noise makes large and small clusters count alike, but a policy does not."""
    information = residuals.precision @ effect.scale.values + (average_sd**-2 if average_sd else 0)
    shift = float(residuals.score(effect.term.values).sum() / information)
    return replace(effect, term=mix([effect.term, effect.scale], [1, shift]))


def _segments(residuals: Residuals, scale: Term) -> tuple[Term, float] | None:
    """They are sought without OM, once for all models. So `combined` takes them up only where OM lacks them."""
    if scale not in residuals.segments:
        residuals.segments[scale] = find_segments(residuals, scale.values)
    return residuals.segments[scale]


class _Scaled:
    """One scale's sufficient statistics. Each form is then solved without another look at the rows."""

    def __init__(self, residuals: Residuals, scale: Term, beliefs: Beliefs, *, with_segments: bool) -> None:
        self.scale, self.beliefs, self.design = scale, beliefs, residuals.design
        self.terms = {"shift": scale, "baseline": scale * residuals.standing}
        if len(residuals.scales) > 1:
            self.terms["other scale"] = next(other for other in residuals.scales if other is not scale)
        if beliefs.om:
            self.terms["om"] = beliefs.om
        self.segments_cost = 0.0
        if with_segments and (found := _segments(residuals, scale)):
            self.terms["segments"], self.segments_cost = scale * found[0], found[1]
        average_sd = beliefs.average_sd or 10 * np.sqrt(residuals.noise + residuals.average**2)
        self.shift_sd = average_sd / residuals.sample.mean(scale.values)
        self.columns = np.array([term.values for term in self.terms.values()])

        # Coefficients are measured from a start at which the average effect is the expected one.
        self.start = np.array([tuning.OM_SLOPE * (name == "om") for name in self.terms])
        likelihood = residuals.likelihood
        at_zero = likelihood.score(0)
        along, wanted = at_zero - likelihood.score(scale.values), float(scale.values @ at_zero)
        if beliefs.average_sd:
            wanted = float(along @ beliefs.om.values) if beliefs.om and beliefs.om_average else 0
        self.start[0] = (wanted - along @ (self.start @ self.columns)) / (along @ scale.values)
        started = self.start @ self.columns
        self.log_likelihood = likelihood.of(started)
        self.gram = likelihood.gram(self.design, self.columns, scale.values)
        self.moment = self.design.moment(self.columns, scale.values, likelihood.score(started))

    def solve(self, form: tuning.Form) -> tuple[Floats, float]:
        """The coefficients' change from the start, and the form's log marginal likelihood."""
        variance, offset = form.size * self.beliefs.variance, np.zeros(len(self.moment))
        sds = {
            "shift": self.shift_sd,
            "baseline": tuning.BASELINE_SHARE * np.sqrt(variance),
            "other scale": tuning.OTHER_SCALE_SHARE * np.sqrt(variance),
            "om": form.om_slope_sd,
            "segments": tuning.SEGMENTS_SD * form.segments,
        }
        evidence = self.log_likelihood
        if form.segments:
            if "segments" not in self.terms:
                return offset, -np.inf
            offset[len(self.terms) - 1] = 1
            evidence -= self.segments_cost
        if self.beliefs.om:  # another slope, at the same average
            om = list(self.terms).index("om")
            offset[[0, om]] = (form.om_slope - tuning.OM_SLOPE) * np.array([-self.gram[0, om] / self.gram[0, 0], 1])
        evidence += float(offset @ (self.moment - self.gram @ offset / 2))
        posterior = Posterior(self.design.prior([sds[name] for name in self.terms], variance, self.beliefs.hints))
        change = posterior.update(self.gram, self.moment - self.gram @ offset)
        return offset + change, float(evidence + posterior.evidence)

    def effect(self, change: Floats) -> Term:
        slopes, on_shapes = self.start + change[: len(self.terms)], change[len(self.terms) :]
        terms = [(term.node, slope) for term, slope in zip(self.terms.values(), slopes, strict=True)]
        if tables := {j: curve[:, None] for j, curve in self.design.curves(on_shapes).items()}:
            terms.append((Curves(tables) if self.scale.node is ONE else Product((self.scale.node, Curves(tables))), 1))
        return Term(weighted_sum(terms), self.design.predict(self.columns, self.scale.values, np.r_[slopes, on_shapes]))
