"""A study in one call, or as parts for several workers. Both give the same numbers."""

from itertools import product
from typing import Any

from threadpoolctl import threadpool_limits

from decision_audit.data.tables import Table, TableReader
from decision_audit.schema.study import SelectionDesign, StudyPart, StudyRequest, StudyResult
from decision_audit.stages import Progress
from decision_audit.studies.confounding import Confounding
from decision_audit.studies.data_sets import DataSets
from decision_audit.studies.grid import describe_grid, tabulate
from decision_audit.studies.preflight import TITLE, check_design
from decision_audit.studies.selection import average_splits, describe_selection, judge_models
from decision_audit.studies.trials import run_trial


def study(
    request: StudyRequest | dict[str, Any], table: Table, *, progress: Progress | None = None
) -> StudyResult:
    """The table is a data frame, an Arrow table or the path of a Parquet file."""
    request = StudyRequest.model_validate(request)
    opened = _open(request, table)
    count, parts = _count(opened), []
    for index in range(count):
        if progress:
            progress("fitting", index / count)
        parts.append(_run(request, opened, index))
    return summarise(request, parts)


def count_parts(request: StudyRequest, table: Table) -> int:
    """Also refuses whatever would make a part fail."""
    return _count(_open(request, table))


def run_part(request: StudyRequest, table: Table, index: int) -> StudyPart:
    return _run(request, _open(request, table), index)


def summarise(request: StudyRequest, parts: list[StudyPart]) -> StudyResult:
    design, parts = request.design, sorted(parts, key=lambda part: part.index)
    if isinstance(design, SelectionDesign):
        selection = average_splits(design, [part.point for part in parts if part.point])
        grave = [finding.message for finding in parts[0].checks if finding.severity == "critical"]
        summary = " ".join([*grave, describe_selection(selection)])
        return StudyResult(
            kind=design.kind, summary=summary, selection=selection, checks=parts[0].checks, request=request
        )
    assert parts[0].training_rows
    grid = tabulate(design, parts[0].training_rows, [trial for part in parts for trial in part.trials])
    return StudyResult(
        kind=design.kind, summary=describe_grid(grid), potential_outcomes=grid, request=request
    )


def _open(request: StudyRequest, table: Table) -> Confounding | DataSets:
    design = request.design
    reader = TableReader(table, "the experiment" if isinstance(design, SelectionDesign) else TITLE)
    check_design(request, reader.names, reader.rows)
    return (
        Confounding(request, design, reader)
        if isinstance(design, SelectionDesign)
        else DataSets(design, reader)
    )


def _cells(design: SelectionDesign) -> list[tuple[int, float]]:
    return list(product(range(design.splits), design.strengths))


def _count(opened: Confounding | DataSets) -> int:
    if isinstance(opened, DataSets):
        return opened.parts
    for split in range(opened.design.splits):
        opened.pieces(split, max(opened.design.strengths, key=abs))  # refuses a piece that is too small
    return len(_cells(opened.design))


def _run(request: StudyRequest, opened: Confounding | DataSets, index: int) -> StudyPart:
    with threadpool_limits(1, "blas"):  # threaded sums would differ in their last digits
        if isinstance(opened, DataSets):
            trials = [run_trial(request, opened, data) for data in opened.in_part(index)]
            return StudyPart(index=index, training_rows=opened.training_rows, trials=trials)
        point = judge_models(opened, *_cells(opened.design)[index])
        return StudyPart(index=index, point=point, checks=opened.findings)
