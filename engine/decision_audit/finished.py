"""A finished audit, as a program or a notebook holds it."""

from dataclasses import dataclass

from decision_audit.schema.result import AuditResult
from decision_audit.scoring import Scorer


@dataclass(frozen=True)
class Audit:
    result: AuditResult
    scorer: Scorer
