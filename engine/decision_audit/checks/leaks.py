"""Features and scores that give away the treatment or the outcome."""

import numpy as np
from scipy.stats import rankdata

from decision_audit.arrays import Codes, Floats
from decision_audit.data.features import CODES, Feature
from decision_audit.data.sample import Sample
from decision_audit.names import listing
from decision_audit.schema.findings import Finding, Severity

ROWS = 50_000
BY_CHANCE = 1e-9
FEW_VALUES = 10
# Shares of the outcome's ranks explained. Last month's subscription can honestly reach the lower one.
COPY, SUSPICIOUS_FOR_AN_EVENT = 0.995, 0.9


def lone_arms(column: Codes, sample: Sample, chance: Floats) -> set[int]:
    """The arms that have some value of a feature to themselves, on too many clusters for luck."""
    found = set()
    for arm, arm_chance in ((1, chance), (0, 1 - chance)):
        alone = np.flatnonzero((np.bincount(column, sample.treated != arm) == 0)[column])
        first = alone[np.unique(sample.unit[alone] * CODES + column[alone], return_index=True)[1]]
        if (np.bincount(column[first], np.log(arm_chance[first])) < np.log(BY_CHANCE)).any():
            found.add(arm)
    return found


def check_treatment_leaks_in_log(whole: Sample, features: list[Feature], *, decides: bool) -> list[Finding]:
    """A value that only the treated have may be their reaction. One that only controls have is an old rule."""
    sample = whole.take(whole.spread(ROWS))
    chance, suspects = np.full(len(sample), sample.treated.mean()), {}
    for feature, column in zip(features, sample.x.T, strict=False):
        counts = np.bincount(column)
        # Among many values only "any at all", as in a count of clicks, is a sign: the rest is targeting.
        values = column if np.count_nonzero(counts) <= FEW_VALUES else (column != counts.argmax()).view(np.uint8)
        if arms := lone_arms(values, sample, chance):
            suspects[feature.name] = 1 in arms
    if not suspects:
        return []
    message = (
        f"In the log, some values of {listing(suspects)} occur in one arm only. If the treatment caused them, "
        "remove them from the features; if they decided the treatment, leave those rows out with `where`."
    )
    void = decides and any(suspects.values())
    return [Finding(code="treatment_leak", severity="critical" if void else "warning", message=message)]


def check_outcome_leaks(whole: Sample, features: list[Feature], outcome: str) -> list[Finding]:
    sample = whole.take(whole.spread(ROWS))
    ranks = rankdata(sample.outcome)
    ranks -= ranks.mean()
    is_event = np.mean(sample.outcome == np.median(sample.outcome)) >= 0.5
    shares = {each.name: _explained(ranks, column) for each, column in zip(features, sample.context.T, strict=True)}
    suspects = [name for name, share in shares.items() if share > (SUSPICIOUS_FOR_AN_EVENT if is_event else COPY)]
    if not suspects:
        return []
    severity: Severity = "critical" if max(shares.values()) > COPY else "warning"
    message = (
        f"{listing(suspects)} gives `{outcome}` away almost exactly. If it was measured after the treatment, "
        "remove it from the request."
    )
    return [Finding(code="outcome_leak", severity=severity, message=message)]


def _explained(centred: Floats, column: Codes) -> float:
    """The adjusted share of the variance that lies between a feature's values."""
    size = np.bincount(column)
    within = centred @ centred - np.sum(np.bincount(column, centred)[size > 0] ** 2 / size[size > 0])
    freedom = len(column) - np.count_nonzero(size)
    return float(1 - within / freedom / centred.var()) if freedom >= 30 and centred.any() else 0.0
