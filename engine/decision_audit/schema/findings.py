"""Findings about the data."""

from typing import Literal

from decision_audit.schema.base import Output

Severity = Literal["info", "warning", "critical"]


class Finding(Output):
    code: str
    severity: Severity
    """A `critical` finding has changed the verdict."""
    message: str
