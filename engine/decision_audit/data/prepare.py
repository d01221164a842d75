"""From a request and its tables to the samples that the rest of the engine works on."""

from dataclasses import dataclass

import numpy as np

from decision_audit.arrays import Codes, Floats, Integers
from decision_audit.data.encoding import encode_sources
from decision_audit.data.features import Feature
from decision_audit.data.money import read_money
from decision_audit.data.people import separate
from decision_audit.data.sample import Experiment, Sample, dense_ranks
from decision_audit.data.selection import Selection
from decision_audit.data.sources import select_sources
from decision_audit.data.tables import TableReader
from decision_audit.data.thinning import thin
from decision_audit.data.values import read_numbers
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest


@dataclass(frozen=True)
class Prepared:
    request: AuditRequest  # with its defaults filled in
    selections: dict[str, Selection]
    features: list[Feature]  # of `Sample.context`
    log: Sample | None
    experiment: Experiment | None
    findings: list[Finding]


def prepare(request: AuditRequest, readers: dict[str, TableReader]) -> Prepared:
    request, selections, findings = select_sources(request, readers)
    used = dict(selections)
    if whole := used.get("observational"):
        rng = np.random.default_rng(request.seed)
        used["observational"] = whole.part(*thin(whole.treated, whole.outcome, whole.weight, rng))
    origins = {name: (chosen.reader, chosen.rows) for name, chosen in used.items()}
    features, contexts, oddities = encode_sources(request.columns, list(origins.values()))
    samples = {name: _sample(request, used[name], context) for name, context in zip(used, contexts, strict=True)}

    log, experiment = samples.get("observational"), None
    if trial := samples.get("experimental"):
        experiment = _experiment(request, used["experimental"], trial)
    if log and experiment:
        both = origins["observational"], origins["experimental"]
        log, experiment, shared = separate(log, experiment, both, request.columns)
        findings += shared
    return Prepared(request, selections, features, log, experiment, findings + oddities)


def read_supplied(reader: TableReader, name: str, request: AuditRequest, rows: Integers | None = None) -> Floats:
    scores = read_numbers(reader, name, rows)
    return request.direction * scores if name in request.columns.effect_scores else scores


def _sample(request: AuditRequest, chosen: Selection, context: Codes) -> Sample:
    value, cost = read_money(chosen.reader, request.policy, chosen.rows)
    return Sample(
        x=context[:, : len(request.columns.features)],
        weight=chosen.weight / chosen.weight.mean(),
        unit=_shuffled_units(chosen, np.random.default_rng([request.seed, len(context)])),
        context=context,
        period=chosen.period,
        treated=chosen.treated.astype(float),
        outcome=request.direction * chosen.outcome,
        value=value,
        cost=cost,
    )


def _experiment(request: AuditRequest, chosen: Selection, sample: Sample) -> Experiment:
    assert chosen.probability is not None
    supplied = [read_supplied(chosen.reader, name, request, chosen.rows) for name in request.columns.supplied]
    return Experiment(
        **vars(sample),
        probability=chosen.probability,
        supplied=np.array(supplied).reshape(-1, len(sample)).T,
        log_fold=np.full(len(sample), -1, np.int8),
    )


def _shuffled_units(chosen: Selection, rng: np.random.Generator) -> Integers:
    """Numbers the clusters at random within each arm, so that every k-th one makes a balanced fold."""
    cluster = np.arange(len(chosen.rows)) if chosen.cluster is None else dense_ranks(chosen.cluster)
    stratum = np.zeros(cluster.max() + 1, np.int8)
    stratum[cluster] = 2 * chosen.treated + (chosen.outcome > chosen.outcome.mean())
    shuffled = rng.permutation(len(stratum))
    number = np.empty(len(stratum), np.int64)
    number[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum))
    return number[cluster]
