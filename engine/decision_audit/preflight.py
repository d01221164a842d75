"""What can be seen to be wrong from a request and its tables' profiles, before any row is read."""

from collections.abc import Collection, Mapping

from decision_audit.errors import InputError
from decision_audit.names import fold, has_column, listing, match_column
from decision_audit.schema.policy import Policy, Profit
from decision_audit.schema.profile import TableProfile
from decision_audit.schema.request import BASELINES, MODELS, AuditRequest
from decision_audit.schema.result import AuditResult
from decision_audit.schema.targets import ScoreRequest

FEWEST_ROWS = 50
TITLES = {"observational": "the log", "experimental": "the experiment"}


def money_columns(policy: Policy) -> list[str]:
    amounts = [policy.value, policy.cost] if isinstance(policy, Profit) else []
    return [amount for amount in amounts if isinstance(amount, str)]


def needed_columns(request: AuditRequest, source: str) -> list[str]:
    columns, experiment = request.columns, request.experimental
    names = [columns.treatment, columns.outcome, *columns.features, *money_columns(request.policy)]
    if source == "experimental":
        names += [*columns.supplied, *filter(None, [columns.cluster])]  # without it, intervals would be too narrow
        if experiment and isinstance(experiment.treatment_probability, str):
            names.append(experiment.treatment_probability)
    if options := getattr(request, source):
        names += [condition.column for condition in options.where]
    return names


def design_columns(request: AuditRequest) -> list[str]:
    """Columns that describe how one source was collected, so the other may lack them."""
    columns = request.columns
    return [name for name in (columns.id, columns.cluster, columns.weight, columns.period) if name]


def check_request(request: AuditRequest, profiles: Mapping[str, TableProfile]) -> None:
    names = {source: [column.name for column in profile.columns] for source, profile in profiles.items()}
    check_columns(request, names)
    deciding = "experimental" if "experimental" in profiles else "observational"
    check_enough_rows(profiles[deciding].rows, TITLES[deciding])
    for source, profile in profiles.items():
        outcome = profile.columns[names[source].index(match_column(request.columns.outcome, names[source]))]
        if outcome.missing == profile.rows > 0:
            raise InputError("missing_values", f"The outcome `{outcome.name}` is empty in {TITLES[source]}.")
        if outcome.type == "date":
            raise InputError("not_numeric", f"The outcome `{outcome.name}` holds dates in {TITLES[source]}.")


def check_columns(request: AuditRequest, names: Mapping[str, list[str]]) -> None:
    """`names` holds each given source's columns."""
    if not names:
        raise InputError("no_data", "Give an `observational` data set, an `experimental` one, or both.")
    check_roles(request, names)
    for source, available in names.items():
        for name in needed_columns(request, source):
            match_column(name, available, TITLES[source])
    for name in design_columns(request):
        if not any(has_column(name, available) for available in names.values()):
            match_column(name, sorted(set().union(*names.values())), " or ".join(map(TITLES.__getitem__, names)))


def check_enough_rows(rows: int, title: str) -> None:
    if rows < FEWEST_ROWS:
        raise InputError("too_few_rows", f"Only {rows} rows of {title} can be used; an audit needs {FEWEST_ROWS}.")


def check_roles(request: AuditRequest, sources: Collection[str]) -> None:
    """What is wrong with a request whatever its tables hold."""
    columns = request.columns
    if columns.supplied and "experimental" not in sources:
        raise InputError("scores_need_experiment", "Supplied scores are judged on an experiment; none was given.")
    if fold(columns.treatment) == fold(columns.outcome):
        raise InputError("column_reused", f"`{columns.outcome}` cannot be both the treatment and the outcome.")
    inputs = [fold(name) for name in columns.features + columns.supplied]
    for role in ("treatment", "outcome"):
        if fold(name := getattr(columns, role)) in inputs:
            raise InputError("column_reused", f"`{name}` is the {role}, so it cannot be a feature or a score.")
    if len({fold(name) for name in columns.features}) < len(columns.features):
        raise InputError("column_reused", "A feature is listed twice.")
    if taken := [name for name in columns.supplied if name in MODELS + BASELINES]:
        raise InputError("reserved_name", f"{listing(taken)} is a built-in candidate. Rename the score column.")
    if columns.id and fold(columns.id) in ("score", "treat", "probability"):
        raise InputError("reserved_name", f"A target list has its own `{columns.id}` column. Rename the id.")


def choose_candidate(asked: str | None, verdict: str | None, candidates: list[str]) -> str:
    if asked is None and verdict is None:
        raise InputError(
            "candidate_required",
            f"This audit recommends nothing. To score anyway, name a `candidate`: {listing(candidates)}.",
        )
    wanted = asked or verdict or ""
    matches = [name for name in candidates if name == wanted] or [n for n in candidates if fold(n) == fold(wanted)]
    if not matches:
        raise InputError("unknown_candidate", f"This audit has no `{wanted}`. It has {listing(candidates, 30)}.")
    return matches[0]


def scoring_columns(request: AuditRequest, candidate: str) -> list[str]:
    """The columns that a table needs to be scored by a candidate."""
    columns = request.columns
    inputs = columns.features if candidate in MODELS else []
    own = [candidate] if candidate in columns.supplied else []
    return [*filter(None, [columns.id]), *inputs, *own, *money_columns(request.policy)]


def check_scoring(result: AuditResult, request: ScoreRequest, profile: TableProfile) -> None:
    names = [candidate.name for candidate in result.candidates]
    candidate = choose_candidate(request.candidate, result.verdict.deploy, names)
    available = [column.name for column in profile.columns]
    for name in scoring_columns(result.provenance.request, candidate):
        match_column(name, available, "the table to score")
