"""Appraises a table in batches, so that only the results are ever held for all of it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from decision_audit.arrays import Codes, Floats, subsample
from decision_audit.coverage.region import People
from decision_audit.data.features import CODES, MISSING, RARE, Feature, code_shares
from decision_audit.data.tables import TableReader
from decision_audit.data.values import as_numbers
from decision_audit.deployment.appraisal import Appraisal, Given, appraise, model_input
from decision_audit.deployment.recipe import Recipe
from decision_audit.models.model import Model
from decision_audit.names import has_column
from decision_audit.threads import map_ahead

SHARE_ROWS = 20_000  # of each batch: enough to see whether a table is like the audited people


@dataclass(frozen=True)
class Survey:
    """How a table differs from the audited people."""

    outside: Counter[str]  # by cause, the rows that are not covered
    unseen: Counter[str]  # by feature
    code_counts: Floats  # (features, codes); empty if the table lacks a feature


def appraise_table(
    recipe: Recipe,
    name: str,
    model: Model | None,
    reader: TableReader,
    estimator: Callable[[TableReader], Floats] | None = None,
) -> tuple[Appraisal, Survey]:
    given, columns = Given.read(recipe, name, reader), recipe.request.columns
    inputs = [each.name for each in recipe.features] + columns.supplied
    shape = reader.rows, len(columns.arms)
    uncertain = [np.empty(shape) for _ in given.terms.uncertain_amounts]
    whole = Appraisal(given, np.empty(reader.rows), np.empty(shape), uncertain, np.empty(reader.rows, bool))

    def with_rows() -> Iterator[tuple[TableReader, slice]]:
        start = 0
        for batch in reader.batches([each for each in inputs if has_column(each, reader.names)] or reader.names[:1]):
            yield batch, slice(start, start := start + batch.rows)

    def fill(item: tuple[TableReader, slice]) -> Survey:
        batch, rows = item
        people, unseen = _read_people(recipe, batch)
        part = appraise(recipe, name, model, people, given.take(rows), estimator(batch) if estimator else None)
        whole.score[rows], whole.profit[rows], whole.covered[rows] = part.score, part.profit, part.covered
        for amount, expected in zip(whole.uncertain, part.uncertain, strict=True):
            amount[rows] = expected
        return Survey(_outside(recipe, name, people, part), unseen, _code_counts(recipe, people))

    surveys = list(map_ahead(fill, with_rows(), spare=0))
    return whole, Survey(
        outside=sum((part.outside for part in surveys), Counter()),
        unseen=sum((part.unseen for part in surveys), Counter()),
        code_counts=np.sum([part.code_counts for part in surveys], axis=0),
    )


def text_codes(feature: Feature, values: pa.Array) -> Codes:
    """A text that the audit never met is RARE, as `People` has it."""
    return feature.model_copy(update={"other": RARE}).encode(values)[0]


def _read_people(recipe: Recipe, batch: TableReader) -> tuple[People, Counter[str]]:
    numbers, codes, unseen = {}, {}, Counter[str]()
    for feature in (each for each in recipe.features if has_column(each.name, batch.names)):
        name, values = feature.name, batch.column(feature.name)
        if feature.kind == "text":
            codes[name] = text_codes(feature, values)
            unseen[name] = int(np.sum(codes[name] == RARE)) if feature.other == MISSING else 0
        else:
            numbers[name], unseen[name] = feature.read_numbers(values)
            codes[name] = feature.bin(numbers[name])
    for name in recipe.request.columns.supplied:
        if name not in codes and has_column(name, batch.names):
            sign = recipe.request.direction if name in recipe.request.columns.effect_scores else 1
            numbers[name] = sign * as_numbers(batch.column(name))[0]
    return People(batch.rows, numbers, codes), +unseen


def _outside(recipe: Recipe, name: str, people: People, appraisal: Appraisal) -> Counter[str]:
    if not recipe.coverage or appraisal.covered.all():
        return Counter()
    causes = recipe.coverage.regions(name)[0].outside(people)
    return Counter({cause: int(np.sum(rows & ~appraisal.covered)) for cause, rows in causes.items()})


def _code_counts(recipe: Recipe, people: People) -> Floats:
    if len(people.codes) < len(recipe.features):
        return np.zeros((0, CODES))
    rows = subsample(people.rows, SHARE_ROWS)
    some = People(min(people.rows, SHARE_ROWS), {}, {name: codes[rows] for name, codes in people.codes.items()})
    return code_shares(model_input(recipe.features, some)) * people.rows
