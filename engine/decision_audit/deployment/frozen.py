"""A deployment: one candidate's rule, frozen, so that each person's decision depends on that person alone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from decision_audit.data.identifiers import as_text_keys
from decision_audit.data.tables import Table, TableReader
from decision_audit.data.values import require
from decision_audit.deployment.appraisal import Appraisal
from decision_audit.deployment.decisions import Decisions, TargetList, target_list
from decision_audit.deployment.flips import Flips
from decision_audit.deployment.hashing import FLIP, LONGEST_ID, TIE, IdHash
from decision_audit.deployment.list_checks import read_ids
from decision_audit.deployment.recipe import Recipe
from decision_audit.deployment.rule import Rule, leads
from decision_audit.deployment.scorer import Scorer, open_table
from decision_audit.deployment.tables import Survey, appraise_table
from decision_audit.errors import InputError
from decision_audit.models.model import Model
from decision_audit.names import has_column, match_column
from decision_audit.schema.deployment import DeploymentRequest, DialectName
from decision_audit.schema.policy import money_columns


@dataclass(frozen=True, repr=False)
class Deployment:
    id: str  # it also keys the draws
    request: DeploymentRequest  # with its defaults filled in
    scorer: Scorer  # of the one candidate
    rule: Rule
    flips: Flips | None

    def __repr__(self) -> str:
        return f"<Deployment {self.id} of {self.name}>"

    @property
    def name(self) -> str:
        return next(iter(self.recipe.candidates))

    @property
    def recipe(self) -> Recipe:
        return self.scorer.recipe

    @property
    def model(self) -> Model | None:
        return self.scorer.models.get(self.name)

    @cached_property
    def hash(self) -> IdHash | None:
        """None if no decision depends on a draw."""
        return IdHash.of(self.id) if self.flips or self.rule.draws else None

    @cached_property
    def given_columns(self) -> list[str]:
        """What each row needs beside its features and its id."""
        policy, has_own = self.recipe.request.policy, self.recipe.candidates[self.name].kind not in ("model", "plain")
        return list(dict.fromkeys([*[self.name] * has_own, *filter(None, [policy.eligible]), *money_columns(policy)]))

    @cached_property
    def columns(self) -> list[str]:
        """All that a row needs."""
        drawn_from = [self.request.id_column] if self.hash and self.request.id_column else []
        return list(dict.fromkeys([*drawn_from, *(each.name for each in self.recipe.features), *self.given_columns]))

    def to_json(self) -> str:
        parts = {"request": self.request, "rule": self.rule, "flips": self.flips}
        frozen = {"id": self.id} | {name: part and part.model_dump() for name, part in parts.items()}
        return json.dumps(self.scorer.to_data() | {"deployment": frozen})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            data = json.loads(text)
            frozen, scorer = data["deployment"], Scorer.from_data(data)
            flips = frozen["flips"] and Flips(**frozen["flips"])
            return cls(frozen["id"], DeploymentRequest(**frozen["request"]), scorer, Rule(**frozen["rule"]), flips)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError("not_a_deployment", "This is not a deployment's file, or it is damaged.") from error

    def save(self, path: str | Path) -> Path:
        (path := Path(path)).write_text(self.to_json(), encoding="utf-8")
        return path

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_json(Path(path).read_bytes())

    def sql(self, dialect: DialectName, table: str) -> str:
        """One SELECT that makes the same decisions inside a database."""
        from decision_audit.deployment.sql.statement import to_sql  # It needs this module, and loads sqlglot.

        return to_sql(self, dialect, table)

    def score(self, table: Table) -> pd.DataFrame:
        """The target list, on a data frame's own index."""
        return self.target_list(table).beside(table)

    def target_list(self, table: Table) -> TargetList:
        decisions, survey = self._decide(reader := open_table(table))
        guarded = decisions.coverage_known and not self.request.extrapolate
        targets = target_list(self.recipe, self.name, decisions, survey, guarded=guarded)
        return self.scorer.only(self.name, rule=self.rule).with_campaign(targets, decisions, survey, reader)

    def decide(self, reader: TableReader) -> Decisions:
        return self._decide(reader)[0]

    def assign(self, appraisal: Appraisal, ids: dict[str, pa.Array], keys: Sequence[str]) -> Decisions:
        """`keys` are the ids as text, and may be left empty if nothing is drawn."""
        rows, draws = len(appraisal.score), self.hash.draws(keys) if self.hash else None
        problem, allowed = appraisal.problem(np.ones(rows)), appraisal.allowed(extrapolate=self.request.extrapolate)
        tie = draws[TIE] if draws is not None and self.rule.draws else None
        decided = arm = self.rule.decide(problem, appraisal.given.own, allowed, tie)
        chances, band = None, np.zeros(rows, int)
        if self.flips and draws is not None:
            if self.flips.edges:
                band = np.searchsorted(self.flips.edges, leads(self.rule.options, problem, allowed))
            arm, chances = self.flips.apply(decided, band, appraisal.eligible, draws[FLIP])
        return Decisions(ids, appraisal, decided, arm, chances, coverage_known=self.recipe.coverage is not None)

    def _decide(self, reader: TableReader) -> tuple[Decisions, Survey]:
        for name in self.columns:
            match_column(name, reader.names, reader.title)
        id_column = self.request.id_column
        ids = read_ids(reader, id_column) if id_column and has_column(id_column, reader.names) else {}
        keys = _id_keys(next(iter(ids.values())), reader.title) if self.hash else []
        appraisal, survey = appraise_table(self.recipe, self.name, self.model, reader)
        return self.assign(appraisal, ids, keys), survey


def _id_keys(ids: pa.Array, title: str) -> list[str]:
    keys = as_text_keys(ids)
    short = pc.utf8_length(keys).to_numpy() <= LONGEST_ID
    message = f"An id may have {LONGEST_ID} characters, but has more in {{rows}} of {title}."
    require(short, np.arange(len(keys)), "id_too_long", message)
    return keys.to_pylist()
