"""What was asked, of which data, with which software."""

from decision_audit.report.candidates import ORIGINS, title
from decision_audit.report.outline import Chapter, Facts, Figure
from decision_audit.report.request_facts import column_roles, given, policy_in_words, stated
from decision_audit.schema.request import LogSource
from decision_audit.schema.result import AuditResult, SourceSummary
from decision_audit.wording import sentence

SOURCES = {"observational": "Log", "experimental": "Experiment"}
MODELS = {
    "combined": "the larger the experiment, the more it counts",
    "om": "there are many rows, but people were not treated at random, so it may be biased",
    "em": "it is free of the log's bias, but noisy where the experiment is small",
}


def provenance(result: AuditResult) -> Chapter:
    origin, request = result.provenance, result.provenance.request
    fitted = [candidate.name for candidate in result.candidates if candidate.name in MODELS]
    models = {title(name): f"`{name}` {ORIGINS[name]}: {MODELS[name]}." for name in fitted}
    data = {
        SOURCES[name]: _source(each, getattr(request, name))
        for name, each in sorted(origin.sources.items(), reverse=True)
    }
    data["Software"] = ", ".join(f"{name} {version}" for name, version in origin.versions.items())
    figures = [
        Figure("The models", "No model is judged on rows that it learnt from.", [Facts(models)]),
        Figure("The request", "If any of this is not what you meant, neither is the verdict.", [_asked(result)]),
        Figure("The data", "The same data, request and software give the same numbers.", [Facts(data)]),
    ]
    return Chapter("provenance", "How was this made?", figures if models else figures[1:])


def _asked(result: AuditResult) -> Facts:
    request = result.provenance.request
    return stated(
        {
            "Goal": sentence(result.verdict.goal),
            "Policy": policy_in_words(request.policy),
            "Population": request.population_size and f"{request.population_size:,} people",
            **column_roles(request.columns),
            "Chance of treatment": request.experimental and given(request.experimental.treatment_probability),
            "Outcome capped at": given(request.outcome_cap),
            "Learner": request.columns.features and request.learner,
            "Seed": str(request.seed),
        }
    )


def _source(source: SourceSummary, asked: LogSource | None) -> str:
    said = f"{source.rows:,} rows"
    if asked and asked.where:
        said += " where " + " and ".join(f"`{each.column}` {each.op} `{each.value}`" for each in asked.where)
    if source.clusters:
        said += f" in {source.clusters:,} clusters"
    return f"{said}, {source.treated_rows:,} of them treated. SHA-256 `{source.content_hash}`"
