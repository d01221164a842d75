"""From the data to the evidence and the models."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from decision_audit.arrays import Floats, Integers, Mask
from decision_audit.checks.run import check_data, check_log
from decision_audit.checks.waves import Waves, find_waves
from decision_audit.data.own_candidates import read_own
from decision_audit.data.prepare import Prepared
from decision_audit.evaluation.drift import Drift, find_drift
from decision_audit.fitting.estimators import EstimatorFit, cross_fit_estimator
from decision_audit.fitting.evidence import Evidence
from decision_audit.fitting.experiment import ExperimentFit, fit_experiment
from decision_audit.fitting.held_out import HeldOut
from decision_audit.fitting.log import LogFit, fit_log
from decision_audit.models.learner import Learner
from decision_audit.models.model import Model
from decision_audit.schema.findings import Finding
from decision_audit.stages import Stages

# The learning curve refits EM on a twelfth and a quarter of the rows, or of about so many if there are more.
SHRINKS, LEARNING_ROWS, FEWEST_UNITS = (6, 2), 100_000, 25


@dataclass(frozen=True)
class Fit:
    """What only some sections need is fitted when it is first asked for, and kept for the next policy."""

    data: Prepared
    learner: Learner
    log: LogFit | None
    experiment: ExperimentFit | None
    estimators: dict[str, Any]  # the user's, by name
    own: dict[str, Floats]  # the user's scores and decisions, in the rows of the source that decides

    @property
    def models(self) -> dict[str, Model]:
        if not self.data.request.columns.features:
            return {}
        return self.experiment.models if self.experiment else {"om": self.log.model} if self.log else {}

    @cached_property
    def evidence(self) -> Evidence:
        if not (self.experiment and self.data.experiment):
            return self.log_evidence
        held_out = self.experiment.held_out if self.models else {}
        held_out = held_out | {name: each.held_out for name, each in self.estimator_fits.items()}
        return Evidence.of_experiment(self.data.experiment, self.experiment.expected, held_out)

    @cached_property
    def estimator_fits(self) -> dict[str, EstimatorFit]:
        if not (self.experiment and self.data.experiment):
            return {}
        on = self.data.experiment, self.data.features, self.experiment.held_out["em"]
        return {name: cross_fit_estimator(name, estimator, *on) for name, estimator in self.estimators.items()}

    @cached_property
    def log_evidence(self) -> Evidence:
        assert self.log and self.data.log
        return Evidence.of_log(self.data.log, self.log)

    @cached_property
    def judged_rows(self) -> Integers | slice:
        """The evidence's, among those of the source that decides."""
        rows, judged = self.data.deciding.rows, self.evidence.rows
        return slice(None) if len(judged) == len(rows) else np.searchsorted(rows, judged)

    @cached_property
    def findings(self) -> list[Finding]:
        return self.data.findings + (
            check_log(self.log, self.data.features, decides=not self.experiment) if self.log else []
        )

    @cached_property
    def em_on_parts(self) -> dict[int, HeldOut]:
        """By the number of rows that it was fitted on."""
        assert self.experiment
        rows, units = len(self.evidence.sample), self.evidence.sample.unit.max() + 1
        shrinks = [shrink * -(-rows // LEARNING_ROWS) for shrink in SHRINKS]
        return {
            rows // 2 // each: self.experiment.em_on_part(each) for each in shrinks if units / 2 / each >= FEWEST_UNITS
        }

    @cached_property
    def waves(self) -> Waves | None:
        options = self.data.request.experimental
        return None if self.experiment and options and options.treatment_probability else find_waves(self.evidence)

    @cached_property
    def drift(self) -> Drift | None:
        periods = self.data.deciding.whole.periods
        return find_drift(self.evidence, periods) if periods else None

    @cached_property
    def recent(self) -> Self | None:
        """The same on the latest periods alone, where the effect has changed."""
        if not (self.drift and self.drift.first_recent):
            return None
        return self._on(self.drift.recent(self.data.deciding.sample.period))

    def _on(self, rows: Mask) -> Self:
        data, own = self.data, {name: values[rows] for name, values in self.own.items()}
        if data.experiment:
            recent = data.experiment.take(rows)
            return replace(
                self,
                data=replace(data, experiment=recent),
                experiment=fit_experiment(recent.sample, self.learner, self.log),
                own=own,
            )
        assert data.log
        log = data.log.take(rows)
        return replace(self, data=replace(data, log=log), log=fit_log(log.sample, self.learner), own=own)


def fit(data: Prepared, stages: Stages, estimators: dict[str, Any] | None = None) -> Fit:
    with stages("checking", sum(len(source.rows) for source in data.sources.values())):
        own = _read_own(data)
        data = check_data(data, own)
    request, log, experiment = data.request, None, None
    learner = Learner(request, data.features, [source.sample for source in data.sources.values()])
    if data.log and (request.columns.features or not data.experiment):
        with stages("fitting on the log", len(data.log.rows)):
            log = fit_log(data.log.sample, learner).fit_all()
    if data.experiment:
        with stages("fitting on the experiment", len(data.experiment.rows)):
            experiment = fit_experiment(data.experiment.sample, learner, log)
    return Fit(data, learner, log, experiment, estimators or {}, own)


def _read_own(data: Prepared) -> dict[str, Floats]:
    columns, reader, rows = data.request.columns, data.deciding.whole.reader, data.deciding.rows
    return {name: read_own(reader, name, data.request, rows) for name in columns.supplied + columns.decisions}
