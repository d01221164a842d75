"""Whom an audit's evidence covers, as a stored rule and in words."""

from dataclasses import dataclass, replace

import numpy as np

from decision_audit.coverage.learning import each_once, learn_region, surveyed_people
from decision_audit.coverage.region import Coverage, People
from decision_audit.fitting.evidence import has_overlap
from decision_audit.names import has_column, in_a_row
from decision_audit.schema.findings import Finding
from decision_audit.schema.policy import money_columns
from decision_audit.schema.request import AuditRequest
from decision_audit.steps.fit import Fit
from decision_audit.wording import percent

BEYOND_THE_EXPERIMENT = 0.04  # of the log; the rule itself leaves out up to 2% of the same people
MOST_CUTS_NAMED = 3


@dataclass(frozen=True)
class Covered:
    coverage: Coverage
    cuts: list[str]
    log_only: float  # the share of the log's comparable people whom the experiment does not cover

    def in_words(self, candidate: str) -> str:
        if self.findings(candidate):
            return "The verdict covers people like those in the experiment or the log."
        if not (region := self.coverage.experiment):
            return "The verdict covers people like those in the log who had a fair chance of either treatment."
        cuts = f", where {in_a_row(self.cuts[:MOST_CUTS_NAMED])}" * bool(self.cuts)
        said = f"The verdict covers people like those in the experiment{cuts}."
        if region.boundary:
            first, second, *more = (f"`{name}`" for name in region.boundary.curves)
            names = in_a_row([first, second, *["other features"] * bool(more)])
            said += f" People with a mix of {names} that it hardly held are left untreated."
        return said

    def findings(self, candidate: str) -> list[Finding]:
        if self.log_only < BEYOND_THE_EXPERIMENT or len(self.coverage.regions(candidate)) < 2:
            return []
        message = (
            f"{percent(self.log_only)} of the log's people are unlike any in the experiment. Their decisions rest on "
            "the log alone, and the values here leave them out."
        )
        return [Finding(code="covered_by_log_only", severity="warning", message=message)]


def cover(fit: Fit, request: AuditRequest) -> Covered:
    data, money = fit.data, money_columns(request.policy)
    features = data.features[: len(request.columns.features)]

    def without_money(people: People) -> People:
        numbers, codes = (
            {name: each for name, each in part.items() if not has_column(name, money)}
            for part in (people.numbers, people.codes)
        )
        return replace(people, numbers=numbers, codes=codes)

    coverage, cuts, logged = Coverage(), list[str](), None
    if data.log and fit.log:
        comparable = data.log.take(fit.log.overlap) if has_overlap(fit.log) else data.log
        logged = without_money(surveyed_people(each_once(comparable, features), features))
        if has_overlap(fit.log) or not data.experiment:
            coverage.log = learn_region(logged, features).region
    if not data.experiment:
        return Covered(coverage, cuts, 0.0)

    trial = each_once(data.experiment, features)
    tested = surveyed_people(trial, features)
    scores = {name: fit.own[name][trial.surveyed] for name in request.columns.supplied if name not in tested.codes}
    learnt = learn_region(without_money(replace(tested, numbers={**tested.numbers, **scores})), features, logged)
    coverage.experiment = learnt.region
    log_only = float(np.mean(~learnt.region.covers(logged))) if logged and coverage.log and logged.rows else 0.0
    return Covered(coverage, learnt.cuts, log_only)
