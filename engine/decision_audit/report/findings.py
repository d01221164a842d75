"""The findings about the data."""

from decision_audit.report.outline import Chapter, Figure, Note, Notes
from decision_audit.schema.findings import Finding


def findings(checks: list[Finding]) -> Chapter:
    figure = Figure("Findings", "The checks on the data found nothing to report.")
    if checks:
        figure = Figure(
            "Findings",
            "A critical finding voids the result; a warning deserves a look before you act.",
            [Notes([Note(finding.severity, finding.message) for finding in checks])],
        )
    return Chapter("findings", "Is the data sound?", [figure])
