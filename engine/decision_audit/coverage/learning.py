"""Learns the region that a source covers, and says it in words."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from decision_audit.arrays import Codes, Floats, run_starts
from decision_audit.coverage.boundary import find_boundary
from decision_audit.coverage.ranges import OUTER, find_edges, find_holes
from decision_audit.coverage.region import People, Range, Region
from decision_audit.data.features import CODES, MISSING, RARE, Feature
from decision_audit.data.prepare import AnySample, Source
from decision_audit.data.sample import Sample
from decision_audit.names import listing
from decision_audit.threads import parallel_map

# The rule may leave out this share of the very people it was learnt from. The costliest parts give way first.
MOST_LEFT_OUT = 0.004
FEW_LEVELS, MANY_VALUES, NOTABLE = 4, 32, 0.02


@dataclass(frozen=True)
class Learnt:
    region: Region
    cuts: list[str]  # as clauses, the edges that look like a choice of whom to test


def each_once(source: Source[AnySample], features: list[Feature]) -> Source[AnySample]:
    """With one surveyed row for each person or cluster that repeats. Copies of an outlier would pass for a crowd."""
    unit = source.sample.unit[source.surveyed]
    if len(np.unique(unit)) == len(unit) or all(len(each.cuts) < MANY_VALUES for each in features):
        return source  # among a few values, different people look alike too
    first = ~pd.DataFrame(source.sample.x[source.surveyed]).assign(unit=unit).duplicated().to_numpy()
    survey = {feature: numbers[first] for feature, numbers in source.survey.items()}
    return replace(source, surveyed=source.surveyed[first], survey=survey)


def surveyed_people(source: Source[Sample], features: list[Feature]) -> People:
    x = source.sample.x[source.surveyed]
    numbers = {features[index].name: values for index, values in source.survey.items()}
    return People(len(x), numbers, {feature.name: column for feature, column in zip(features, x.T, strict=False)})


def learn_region(people: People, features: list[Feature], others: People | None = None) -> Learnt:
    """`others` are people who are known to exist, such as the log's."""
    region, cuts, costs = Region(), {}, {}
    by_name = {feature.name: feature for feature in features}
    numeric = [by_name.get(name) or Feature(name=name, kind="number") for name in people.numbers]
    ranges = parallel_map(lambda feature: _range(people.numbers[feature.name], feature), numeric)
    for (name, numbers), found in zip(people.numbers.items(), ranges, strict=True):
        region.ranges[name], cuts[name] = found
        costs[name] = region.ranges[name].outside(numbers).mean()
        if others and name in others.numbers and region.ranges[name].outside(others.numbers[name]).mean() < NOTABLE:
            cuts[name] = None
    # Columns with one odd row each foretell as many that will show their first one in the next table (Good and Turing).
    if sum(cost for cost in costs.values() if round(cost * people.rows) == 1) > MOST_LEFT_OUT / 2:
        for name, numbers in people.numbers.items():
            varies = np.any(numbers != numbers[0])
            region.ranges[name] = region.ranges[name].model_copy(update={"missing": True}) if varies else Range()
    passed_over: dict[str, list[int]] = {}
    for name in [name for name in people.codes if by_name[name].kind == "text"]:
        feature, codes = by_name[name], people.codes[name]
        counts = np.bincount(codes, minlength=feature.size)
        expected = np.bincount(others.codes[name], minlength=feature.size) * len(codes) / others.rows if others else 0
        passed_over[name] = np.flatnonzero((expected >= OUTER) & (counts < expected / 20)).tolist()
        possible = np.r_[feature.level_codes, MISSING]
        region.untested_codes[name] = sorted({*possible[counts[possible] < OUTER].tolist(), *passed_over[name], RARE})
        costs[name] = counts[region.untested_codes[name]].sum() / len(codes)
        cuts[name] = _levels_in_words(feature, counts) if passed_over[name] or np.count_nonzero(counts) == 1 else None

    while sum(costs.values()) > MOST_LEFT_OUT:
        del costs[name := max(costs, key=costs.__getitem__)]
        if name in passed_over:
            region.untested_codes[name] = passed_over[name]
        else:
            region.ranges[name] = _loosened(region.ranges[name], people.numbers[name])

    coded = [by_name[name] for name in people.codes if by_name[name].size == CODES]
    if coded:
        region.boundary = find_boundary(np.column_stack([people.codes[each.name] for each in coded]), coded)
    return Learnt(region, list(filter(None, cuts.values())))


def _range(numbers: Floats, feature: Feature) -> tuple[Range, str | None]:
    known = np.sort(numbers[np.isfinite(numbers)])
    low, high = find_edges(known)
    found = Range(low=low.bound, high=high.bound, holes=find_holes(known), missing=len(numbers) - len(known) >= OUTER)
    if len(run_starts(known)) <= MANY_VALUES:  # a few distinct values always crowd
        return found, None
    from_zero = 0 <= known[0] < known[len(known) // 2] / 10  # as most amounts do by nature
    ends = {"starts": known[OUTER]} if low.is_cut and not from_zero else {}
    ends |= {"ends": known[-OUTER]} if high.is_cut else {}
    said = [feature.show_number(end) for end in ends.values()]
    if len(said) == 2:
        return found, f"`{feature.name}` runs from about {said[0]} to {said[1]}"
    return found, f"`{feature.name}` {next(iter(ends))} at about {said[0]}" if said else None


def _loosened(strict: Range, numbers: Floats) -> Range:
    """Without the parts that leave anyone out."""
    parts = {name: value for name, value in strict if not Range(**{name: value}).outside(numbers).any()}
    return Range(**parts)


def _levels_in_words(feature: Feature, counts: Codes) -> str:
    tested = [feature.show_level(code) for code in np.flatnonzero(counts >= OUTER).tolist()]
    return f"`{feature.name}` is {listing(tested, FEW_LEVELS, 'or')}"
