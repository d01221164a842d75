"""Selects the rows of both sources. The experiment goes first: its arms are the log's too."""

from decision_audit.data.selection import Selection, select
from decision_audit.data.tables import TableReader
from decision_audit.errors import InputError
from decision_audit.names import listing
from decision_audit.schema.findings import Finding
from decision_audit.schema.request import AuditRequest, ExperimentSource, LogSource

# With an experiment to judge by, these faults of a log are no reason to refuse.
POOR_DATA = {"single_arm", "constant_outcome", "too_few_rows", "too_few_clusters"}


def select_sources(
    request: AuditRequest, readers: dict[str, TableReader]
) -> tuple[AuditRequest, dict[str, Selection], list[Finding]]:
    """The request comes back with its sources and arms filled in."""
    selections: dict[str, Selection] = {}
    findings = []
    unnamed = [role for role in ("control", "treated") if getattr(request.columns, role) is None]
    defaults = {"experimental": ExperimentSource(), "observational": LogSource()}
    for name in filter(readers.__contains__, defaults):
        source = getattr(request, name) or defaults[name]
        try:
            chosen = selections[name] = select(readers[name], source, request)
        except InputError as error:
            if not selections or error.code not in POOR_DATA:
                raise
            message = f"The log was set aside, and the experiment audited alone. {error.message}"
            findings.append(Finding(code="log_unusable", severity="warning", message=message))
            continue
        findings += chosen.findings + _other_arms(chosen, request, unnamed) + _absent_columns(chosen, request)
        columns = request.columns.model_copy(update={role: getattr(chosen.arms, role) for role in unnamed})
        request = request.model_copy(update={name: source, "columns": columns})
    return request, selections, findings


def _other_arms(chosen: Selection, request: AuditRequest, unnamed: list[str]) -> list[Finding]:
    """A third label may be a misspelt arm, so it is left out only if both arms were named."""
    if not chosen.arms.others:
        return []
    found = f"`{request.columns.treatment}` in {chosen.reader.title} also holds {listing(chosen.arms.others)}"
    if unnamed:
        raise InputError("unknown_label", f"{found}. To leave those rows out, name `control` and `treated`.")
    return [Finding(code="other_arms", severity="info", message=f"{found}. Those rows were left out.")]


def _absent_columns(chosen: Selection, request: AuditRequest) -> list[Finding]:
    named = filter(None, (request.columns.weight, request.columns.period))
    if not (absent := [name for name in named if not chosen.has_column(name)]):
        return []
    message = f"There is no {listing(absent)} in {chosen.reader.title}, so only the other source is adjusted for it."
    return [Finding(code="column_in_one_source", severity="warning", message=message)]
