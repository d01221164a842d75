"""Audits targeting decisions: tables and a request in, a typed result out."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from decision_audit.pipeline import audit

__all__ = ["audit"]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the API process and `--help` load no numeric library."""
    if name != "audit":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from decision_audit.pipeline import audit

    return audit
