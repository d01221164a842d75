"""Features and scores that give away the treatment or the outcome."""

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers, Mask
from decision_audit.data.features import Feature
from decision_audit.data.sample import Sample
from decision_audit.names import listing
from decision_audit.policy.ranking import stand
from decision_audit.schema.findings import Finding, Severity
from decision_audit.threads import parallel_map

ROWS, GLANCE_ROWS = 50_000, 1_000
BY_CHANCE = 1e-9
FEW_VALUES = 10
# Shares of the outcome's ranks explained. Last month's subscription can honestly reach the lower one.
COPY, SUSPICIOUS_FOR_AN_EVENT = 0.995, 0.9


def lone_groups(column: Codes, inside: Mask, chance: Floats, unit: Integers) -> bool:
    """Whether some value of a column occurs only inside a group of rows, on too many clusters for luck."""
    codes = int(column.max()) + 1
    if np.bincount(column[:GLANCE_ROWS][~inside[:GLANCE_ROWS]], minlength=codes).all():
        return False  # the first rows have shown every value outside
    alone = np.flatnonzero((np.bincount(column, ~inside) == 0).take(column))
    first = alone[np.unique(unit[alone] * codes + column[alone], return_index=True)[1]]
    return bool((np.bincount(column[first], np.log(chance[first].clip(1e-300))) < np.log(BY_CHANCE)).any())


def lone_sides(column: Codes, sample: Sample, control_chance: Floats) -> set[str]:
    """The sides, `treated` or `control`, that have some value of a feature to themselves."""
    sides = {"treated": (sample.arm > 0, 1 - control_chance), "control": (sample.arm == 0, control_chance)}
    return {name for name, (inside, chance) in sides.items() if lone_groups(column, inside, chance, sample.unit)}


def check_treatment_leaks_in_log(whole: Sample, features: list[Feature], *, decides: bool) -> list[Finding]:
    """A value that only the treated have may be their reaction. One that only controls have is an old rule."""
    sample = whole.take(whole.subsample(ROWS))
    chance = np.full(len(sample), np.mean(sample.arm == 0))

    def sides_alone(column: Codes) -> set[str]:
        counts = np.bincount(column)
        # Among many values only "any at all", as in a count of clicks, is a sign: the rest is targeting.
        values = column if np.count_nonzero(counts) <= FEW_VALUES else (column != counts.argmax()).view(np.uint8)
        return lone_sides(values, sample, chance)

    found = zip(features, parallel_map(sides_alone, np.ascontiguousarray(sample.x.T)), strict=False)
    if not (suspects := {feature.name: "treated" in sides for feature, sides in found if sides}):
        return []
    message = (
        f"In the log, some values of {listing(suspects)} occur in one arm only. If the treatment caused them, "
        "remove them from the features; if they decided the treatment, leave those rows out with `where`."
    )
    void = decides and any(suspects.values())
    return [Finding(code="treatment_leak", severity="critical" if void else "warning", message=message)]


def check_outcome_leaks(whole: Sample, features: list[Feature], outcome: str) -> list[Finding]:
    sample = whole.take(whole.subsample(ROWS))
    ranks, suspicious = centred_ranks(sample.outcome), suspicious_share(sample.outcome)
    shares = {each.name: explained(ranks, column) for each, column in zip(features, sample.context.T, strict=True)}
    suspects = [name for name, share in shares.items() if share > suspicious]
    if not suspects:
        return []
    severity: Severity = "critical" if max(shares.values()) > COPY else "warning"
    message = (
        f"{listing(suspects)} gives `{outcome}` away almost exactly. If it was measured after the treatment, "
        "remove it from the request."
    )
    return [Finding(code="outcome_leak", severity=severity, message=message)]


def centred_ranks(values: Floats) -> Floats:
    return len(values) / 2 - stand(values, np.ones(len(values))).middle


def suspicious_share(outcome: Floats) -> float:
    return SUSPICIOUS_FOR_AN_EVENT if np.mean(outcome == np.median(outcome)) >= 0.5 else COPY


def explained(centred: Floats, column: Codes) -> float:
    """The adjusted share of the variance that lies between a feature's values."""
    size = np.bincount(column)
    within = centred @ centred - np.sum(np.bincount(column, centred)[size > 0] ** 2 / size[size > 0])
    freedom = len(column) - np.count_nonzero(size)
    return float(1 - within / freedom / centred.var()) if freedom >= 30 and centred.any() else 0.0
