"""Features that give away the treatment or the outcome."""

import numpy as np
from scipy.stats import rankdata

from decision_audit.arrays import Codes, Floats
from decision_audit.data.features import CODES, Feature
from decision_audit.data.sample import Sample
from decision_audit.names import listing
from decision_audit.schema.findings import Finding

ROWS = 50_000
BY_CHANCE = 1e-9
# Last year's figure can predict this year's amount very well, but nothing honest predicts a yes or no so.
COPY_OF_AMOUNT, COPY_OF_EVENT = 0.995, 0.9


def one_arm_values(column: Codes, sample: Sample, chance: Floats) -> bool:
    """Whether some value of a feature occurs in one arm only, on too many clusters for luck."""
    _, first = np.unique(sample.unit * CODES + column, return_index=True)
    for in_arm, arm_chance in ((sample.treated, chance), (1 - sample.treated, 1 - chance)):
        alone = np.bincount(column, 1 - in_arm, CODES) == 0
        if (np.bincount(column[first], np.log(arm_chance[first]), CODES)[alone] < np.log(BY_CHANCE)).any():
            return True
    return False


def check_treatment_leaks_in_log(whole: Sample, features: list[Feature], *, decides: bool) -> list[Finding]:
    """In a log, a value found in one arm only may be the old targeting rule or an effect of the treatment."""
    sample = whole.take(whole.spread(ROWS))
    chance = np.full(len(sample), sample.treated.mean())
    suspects = [
        feature.name
        for feature, column in zip(features, sample.x.T, strict=False)
        if np.count_nonzero(np.bincount(column)) <= 10 and one_arm_values(column, sample, chance)
    ]
    if not suspects:
        return []
    message = (
        f"In the log, some values of {listing(suspects)} occur in one arm only. If the treatment caused them, "
        "remove them from the features; if they decided the treatment, leave those rows out with `where`."
    )
    return [Finding(code="treatment_leak", severity="critical" if decides else "warning", message=message)]


def check_outcome_leaks(whole: Sample, features: list[Feature], outcome: str) -> list[Finding]:
    sample = whole.take(whole.spread(ROWS))
    ranks = rankdata(sample.outcome)
    ranks -= ranks.mean()
    mostly_one_value = np.mean(sample.outcome == np.median(sample.outcome)) >= 0.5
    copies = []
    for feature, column in zip(features, sample.x.T, strict=False):
        size = np.bincount(column)
        within = ranks @ ranks - np.sum(np.bincount(column, ranks)[size > 0] ** 2 / size[size > 0])
        freedom = len(sample) - np.count_nonzero(size)
        if freedom >= 30 and ranks.any():
            explained = 1 - within / freedom / ranks.var()
            if explained > (COPY_OF_EVENT if mostly_one_value else COPY_OF_AMOUNT):
                copies.append(feature.name)
    if not copies:
        return []
    message = (
        f"{listing(copies)} gives `{outcome}` away almost exactly, so it was probably measured after the "
        "treatment. Remove it from the features."
    )
    return [Finding(code="outcome_leak", severity="critical", message=message)]
