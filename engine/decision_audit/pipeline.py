"""An audit from start to finish."""

from importlib.metadata import version
from typing import Any

from threadpoolctl import ThreadpoolController

from decision_audit.checks.run import check_data, check_fit
from decision_audit.data.features import code_shares
from decision_audit.data.prepare import Prepared, prepare
from decision_audit.data.tables import Table, TableReader
from decision_audit.finished import Audit
from decision_audit.fitting.fitted import Fitted, fit_all
from decision_audit.preflight import TITLES, check_columns, design_columns, needed_columns
from decision_audit.schema.request import AuditRequest
from decision_audit.schema.result import AuditResult, Provenance, SourceSummary
from decision_audit.scoring import Recipe, Scorer
from decision_audit.sections.average_effect import average_effect
from decision_audit.sections.candidates import candidates, comparisons, uplift_curves
from decision_audit.sections.choice import choose
from decision_audit.sections.explanation import explanation
from decision_audit.sections.optional import optional_sections
from decision_audit.sections.verdict import verdict
from decision_audit.stages import Progress, Stages

VERSIONS = {name: version(name) for name in ("decision-audit", "lightgbm", "econml", "numpy", "scipy")}
SEVERITIES = ("critical", "warning", "info")
_libraries = ThreadpoolController()


# The engine spreads its own work over the cores; threaded sums would also differ in their last digits.
@_libraries.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def audit(
    request: AuditRequest | dict[str, Any],
    observational: "Table | None" = None,
    experimental: "Table | None" = None,
    *,
    progress: Progress | None = None,
) -> Audit:
    """Each table is a data frame, an Arrow table or the path of a Parquet file. Either may be left out."""
    request = AuditRequest.model_validate(request)
    tables = {"observational": observational, "experimental": experimental}
    readers = {name: TableReader(table, TITLES[name]) for name, table in tables.items() if table is not None}
    check_columns(request, {name: reader.names for name, reader in readers.items()})

    stages = Stages(progress)
    with stages("reading", sum(reader.rows for reader in readers.values())):
        data = prepare(request, readers)
    with stages("checking", sum(len(sample) for sample in (data.log, data.experiment) if sample)):
        experiment, findings = check_data(data)
    fitted = fit_all(data, experiment, stages)
    findings = sorted(data.findings + findings + check_fit(data, fitted), key=lambda f: SEVERITIES.index(f.severity))

    request, contest = data.request, fitted.contest
    choice = choose(fitted, request.seed)
    sections = optional_sections(data, fitted, findings, stages)
    with stages("explaining", len(contest.sample)):
        sections |= {
            "verdict": verdict(request, contest, choice, sections.get("diagnostics"), findings),
            "average_effect": average_effect(data, fitted),
            "candidates": candidates(contest, choice.chances),
            "comparisons": comparisons(contest.values),
            "uplift_curves": uplift_curves(contest),
            "explanation": explanation(fitted, choice.name, request.seed),
        }
    result = AuditResult(**sections, checks=findings, provenance=_provenance(data, stages))
    return Audit(result, _scorer(data, fitted, result))


def _provenance(data: Prepared, stages: Stages) -> Provenance:
    request, sources = data.request, dict[Any, SourceSummary]()
    for name, chosen in data.selections.items():
        columns = needed_columns(request, name) + list(filter(chosen.has_column, design_columns(request)))
        sources[name] = SourceSummary(
            rows=len(chosen.rows),
            treated_rows=int(chosen.treated.sum()),
            clusters=None if chosen.cluster is None else int(chosen.cluster.max()) + 1,
            content_hash=chosen.reader.content_hash(columns),
        )
    return Provenance(
        sources=sources, request=request, versions=VERSIONS, seconds=stages.seconds, rows_used=stages.rows
    )


def _scorer(data: Prepared, fitted: Fitted, result: AuditResult) -> Scorer:
    judged = fitted.contest.sample
    recipe = Recipe(
        request=data.request,
        deploy=result.verdict.deploy,
        treated_shares={candidate.name: candidate.treated_share for candidate in result.candidates},
        features=data.features[: judged.x.shape[1]],
        feature_shares=code_shares(judged.x, judged.weight).round(5).tolist(),
        judged_units=int(judged.unit.max()) + 1,
        calibrations=fitted.calibrations,
    )
    return Scorer(recipe, fitted.models)
