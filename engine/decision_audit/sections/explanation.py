"""What drives the effect: important features, predicted against measured effect, and readable segments."""

import numpy as np

from decision_audit.arrays import Codes, Floats, Mask
from decision_audit.data.features import Feature
from decision_audit.data.sample import MEMBER_FOLDS
from decision_audit.evaluation.contest import Contest
from decision_audit.fitting.fitted import Fitted
from decision_audit.models.model import Model
from decision_audit.schema.base import Interval
from decision_audit.schema.explanation import Explanation, FeatureImportance, ScoreGroup, Segment
from decision_audit.sections.splits import best_splits

GROUPS = 5
SHUFFLED_VALUES, MOST_IMPORTANT = 100_000, 30
SEGMENT_ROWS, SEGMENT_DEPTH, LEAST_SEGMENT, LEAST_EXPLAINED = 10_000, 2, 0.1, 0.05


def explanation(fitted: Fitted, deployed: str | None, seed: int) -> Explanation:
    """Of the deployed candidate, or of the most trusted one where no ranking is deployed."""
    contest = fitted.contest
    name = deployed if deployed in contest.contenders else next(iter(contest.contenders))
    model = fitted.models.get(name) or next(filter(None, map(fitted.models.get, contest.contenders)), None)
    return Explanation(
        candidate=name,
        importance=_importance(model, contest, fitted.basis.features, seed) if model else [],
        score_groups=score_groups(contest, name),
        segments=_segments(fitted) if model else [],
    )


def _importance(model: Model, contest: Contest, features: list[Feature], seed: int) -> list[FeatureImportance]:
    """How much predictions move when one feature is shuffled."""
    count = contest.sample.x.shape[1]
    people = contest.sample.take(contest.sample.spread(int(np.clip(SHUFFLED_VALUES // count**2, 100, 1_000))))
    order, before = np.random.default_rng(seed).permutation(len(people)), model.predict(people.x)

    def moved(feature: int) -> float:
        shuffled = people.x.copy()
        shuffled[:, feature] = people.x[order, feature]
        return people.mean((model.predict(shuffled) - before) ** 2)

    movement = np.array([moved(feature) for feature in range(count)])
    ranked = [index for index in np.argsort(-movement, kind="stable")[:MOST_IMPORTANT] if movement[index] > 0]
    total = movement[ranked].sum()
    return [FeatureImportance(feature=features[index].name, share=movement[index] / total) for index in ranked]


def score_groups(contest: Contest, name: str) -> list[ScoreGroup]:
    sample, contender = contest.sample, contest.contenders[name]
    group = (contender.standing.middle * GROUPS).astype(int).clip(0, GROUPS - 1)
    return [
        ScoreGroup(
            group=index + 1,
            predicted=contest.effects.mean(contender.scores, rows).value if contender.is_effect else None,
            measured=_effect_within(contest, rows),
            treated_rows=(treated := int(sample.treated @ rows)),
            control_rows=int(rows.sum()) - treated,
        )
        for index in range(GROUPS)
        if (rows := group == index).any()
    ]


def _effect_within(contest: Contest, rows: Mask) -> Interval | None:
    if not 0 < contest.sample.treated @ rows < rows.sum():
        return None
    return contest.effects.mean(contest.effects.gain, rows).interval()


def _segments(fitted: Fitted) -> list[Segment]:
    """A model that saw one part of the rows proposes the segments, and the other part measures them."""
    contest, sample = fitted.contest, fitted.contest.sample
    if fitted.experiment:
        measuring = sample.folds(2) == 0
        proposer = fitted.experiment.fit(~measuring).first()
    else:
        assert fitted.log
        measuring, proposer = sample.folds(MEMBER_FOLDS) == 0, fitted.log.om.members[0]
    people = sample.take(sample.spread(SEGMENT_ROWS))
    predicted = proposer.predict(people.x)
    total = people.mean((predicted - people.mean(predicted)) ** 2)

    def divide(x: Codes, values: Floats, weight: Floats, rows: Mask, rules: list[str]) -> list[tuple[Mask, str]]:
        part = weight.sum() / people.weight.sum()
        may_split = len(rules) < SEGMENT_DEPTH
        splits = best_splits(x, values, weight, fitted.basis.features, LEAST_SEGMENT / part) if may_split else []
        if not splits or splits[0].explained * values.var() * part < LEAST_EXPLAINED * total:
            return [(rows, " and ".join(rules))] if rules else []
        split, found = splits[0], []
        for side, words in ((True, split.inside_words), (False, split.outside_words)):
            own = split.holds(x) == side
            found += divide(x[own], values[own], weight[own], rows & (split.holds(sample.x) == side), [*rules, words])
        return found

    segments = [
        Segment(rule=rule, share=sample.mean(rows), effect=effect)
        for rows, rule in divide(people.x, predicted, people.weight, np.ones(len(sample), bool), [])
        if (effect := _effect_within(contest, rows & measuring))
    ]
    return sorted(segments, key=lambda segment: -segment.effect.estimate)
