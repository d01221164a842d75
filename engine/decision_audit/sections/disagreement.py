"""Whom OM and EM treat differently, and the features that mark them (the paper's endnote 6)."""

import numpy as np

from decision_audit.data.features import Feature
from decision_audit.evaluation.contest import Contest
from decision_audit.schema.explanation import Disagreement, Marker
from decision_audit.sections.splits import best_splits

ROWS, MOST_MARKERS, WEAKEST = 50_000, 5, 0.02


def disagreement(contest: Contest, features: list[Feature]) -> Disagreement:
    sample = contest.sample
    om_only = contest.decisions["om"].treat - contest.decisions["em"].treat
    rows = sample.spread(ROWS)
    x, weight, gap = sample.x[rows], sample.weight[rows], om_only[rows]
    markers = []
    for split in best_splits(x, gap, weight, features, least_share=0.05)[:MOST_MARKERS]:
        if split.explained >= max(WEAKEST, 15 / len(gap)):  # more than chance would give
            inside = split.holds(x)
            lean = (np.average(gap[inside], weights=weight[inside]), np.average(gap[~inside], weights=weight[~inside]))
            side = int(abs(lean[1]) > abs(lean[0]))
            more, fewer = ("log's", "experiment's") if lean[side] > 0 else ("experiment's", "log's")
            description = (
                f"Where {(split.inside_words, split.outside_words)[side]}, the {more} model treats "
                f"{100 * abs(lean[side]):.0f} more people in 100 than the {fewer}."
            )
            markers.append(
                Marker(feature=features[split.feature].name, strength=split.explained, description=description)
            )
    return Disagreement(
        share=sample.mean(np.abs(om_only)),
        only_om_treats=sample.mean(om_only.clip(0)),
        only_em_treats=sample.mean((-om_only).clip(0)),
        markers=markers,
    )
