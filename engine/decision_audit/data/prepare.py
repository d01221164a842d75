"""From a request and its tables to the samples that the rest of the engine works on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from decision_audit.arrays import Codes, Floats, Integers
from decision_audit.data.features import Feature, learn_feature, side_by_side
from decision_audit.data.money import read_money
from decision_audit.data.people import find_in_log, shuffled_units
from decision_audit.data.sample import MEMBER_FOLDS, Experiment, Sample
from decision_audit.data.selection import Selection, select
from decision_audit.data.tables import TableReader
from decision_audit.data.thinning import thin
from decision_audit.data.values import read_numbers
from decision_audit.errors import InputError
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest, ExperimentSource, LogSource
from decision_audit.threads import parallel_map

POOR_DATA = {"single_arm", "constant_outcome", "too_few_rows", "too_few_clusters"}


@dataclass(frozen=True)
class Prepared:
    request: AuditRequest  # with its defaults filled in
    selections: dict[str, Selection]
    features: list[Feature]  # of `Sample.context`
    log: Sample | None
    experiment: Experiment | None
    findings: list[Finding]


def prepare(request: AuditRequest, readers: dict[str, TableReader]) -> Prepared:
    request, selections, findings = _select_sources(request, readers)
    rng = np.random.default_rng(request.seed)
    kept = {name: (np.arange(len(chosen.rows)), chosen.weight) for name, chosen in selections.items()}
    if in_log := selections.get("observational"):
        kept["observational"] = thin(in_log.treated, in_log.outcome, in_log.weight, rng)
    features, contexts, strays = _encode(request, selections, {name: rows for name, (rows, _) in kept.items()})

    def common(name: str) -> dict[str, Any]:
        return _sample_fields(request, selections[name], *kept[name], contexts[name])

    log = Sample(**common("observational")) if in_log else None
    experiment = None
    if chosen := selections.get("experimental"):
        assert chosen.probability is not None
        log_fold = np.full(len(chosen.rows), -1)
        if in_log and log:
            twin = find_in_log(chosen, in_log, kept["observational"][0], request.columns)
            log_fold = np.where(twin < 0, -1, log.folds(MEMBER_FOLDS)[twin])
        supplied = [read_supplied(chosen.reader, name, request, chosen.rows) for name in request.columns.supplied]
        experiment = Experiment(
            **common("experimental"),
            probability=chosen.probability,
            period=chosen.period,
            supplied=np.array(supplied).reshape(-1, len(chosen.rows)).T,
            log_fold=log_fold,
        )
    return Prepared(request, selections, features, log, experiment, findings + strays)


def read_supplied(reader: TableReader, name: str, request: AuditRequest, rows: Integers | None = None) -> Floats:
    scores = read_numbers(reader, name, rows)
    return request.direction * scores if name in request.columns.effect_scores else scores


def _select_sources(
    request: AuditRequest, readers: dict[str, TableReader]
) -> tuple[AuditRequest, dict[str, Selection], list[Finding]]:
    selections: dict[str, Selection] = {}
    findings = []
    defaults = {"experimental": ExperimentSource(), "observational": LogSource()}
    for name in filter(readers.__contains__, defaults):  # the experiment first: its arms are the log's too
        source = getattr(request, name) or defaults[name]
        try:
            chosen = selections[name] = select(readers[name], source, request)
        except InputError as error:
            if not selections or error.code not in POOR_DATA:
                raise
            message = f"The log was set aside, and the experiment audited alone. {error.message}"
            findings.append(Finding(code="log_unusable", severity="warning", message=message))
            continue
        findings += chosen.findings
        arms = dict(zip(("control", "treated"), chosen.labels, strict=True))
        unnamed = {role: label for role, label in arms.items() if getattr(request.columns, role) is None}
        request = request.model_copy(update={name: source, "columns": request.columns.model_copy(update=unnamed)})
    return request, selections, findings


def _encode(
    request: AuditRequest, selections: dict[str, Selection], kept: dict[str, Integers]
) -> tuple[list[Feature], dict[str, Codes], list[Finding]]:
    columns = request.columns
    rows = {name: chosen.rows[kept[name]] for name, chosen in selections.items()}

    def encode(name: str) -> tuple[Feature, list[Codes], int]:
        parts = []
        for source, chosen in selections.items():
            present = name in columns.features or chosen.has_column(name)
            parts.append(
                chosen.reader.column(name).take(rows[source]) if present else pa.nulls(len(rows[source]), "f8")
            )
        feature = learn_feature(name, parts)
        codes, strays = zip(*map(feature.encode, parts), strict=True)
        return feature, list(codes), sum(strays) if feature.kind != "text" else 0

    encoded = parallel_map(encode, [*columns.features, *filter(None, [columns.period])])
    contexts = {
        name: side_by_side((codes[index] for _, codes, _ in encoded), len(rows[name]))
        for index, name in enumerate(selections)
    }
    findings = [
        Finding(
            code="text_among_numbers",
            severity="warning",
            message=f"`{feature.name}` holds numbers, but other text in {strays:,} rows. Those count as missing.",
        )
        for feature, _, strays in encoded
        if strays
    ]
    return [feature for feature, _, _ in encoded], contexts, findings


def _sample_fields(
    request: AuditRequest, chosen: Selection, kept: Integers, weight: Floats, context: Codes
) -> dict[str, Any]:
    value, cost = read_money(chosen.reader, request.policy, chosen.rows[kept])
    return {
        "x": context[:, : len(request.columns.features)],
        "context": context,
        "weight": weight / weight.mean(),
        "unit": shuffled_units(chosen, kept, np.random.default_rng([request.seed, len(kept)])),
        "treated": chosen.treated[kept].astype(float),
        "outcome": request.direction * chosen.outcome[kept],
        "value": value,
        "cost": cost,
    }
