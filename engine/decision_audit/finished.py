"""A finished audit, as a program or a notebook holds it."""

import warnings
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from decision_audit.data.tables import Table
from decision_audit.flat_tables import LAYOUTS, TableName, flat_table
from decision_audit.report import render_audit
from decision_audit.schema.result import AuditResult
from decision_audit.schema.targets import ScoreRequest
from decision_audit.scoring import Scorer


@dataclass(frozen=True, repr=False)
class Audit:
    result: AuditResult
    scorer: Scorer

    def __repr__(self) -> str:
        verdict = self.result.verdict
        return f"<Audit: {verdict.headline} Evidence: {verdict.evidence}. Findings: {len(self.result.checks)}.>"

    def _repr_html_(self) -> str:
        """In a frame, so that the report and the notebook keep their own styles."""
        return (
            f'<iframe sandbox title="Decision audit" srcdoc="{escape(render_audit(self.result))}" '
            'style="width:100%;height:720px;border:1px solid #dfe5e7;border-radius:8px;resize:vertical"></iframe>'
        )

    def to_pandas(self, name: TableName = "candidates") -> pd.DataFrame:
        """One of the flat tables."""
        return flat_table(self.result, name).drop_columns("audit_id").to_pandas()

    def frames(self) -> dict[TableName, pd.DataFrame]:
        """Every flat table, by name."""
        return {name: self.to_pandas(name) for name in LAYOUTS}

    def write_report(self, path: str | Path) -> Path:
        path = Path(path)
        path.write_text(render_audit(self.result), encoding="utf-8")
        return path

    def score(self, table: Table, **options: Any) -> pd.DataFrame:
        """The target list, on a data frame's own index. `options` are the fields of `ScoreRequest`."""
        targets = self.scorer.score(table, ScoreRequest(**options))
        for finding in targets.summary.checks:
            warnings.warn(finding.message, stacklevel=2)
        rows = targets.to_pandas()
        return rows.set_axis(table.index) if isinstance(table, pd.DataFrame) else rows
