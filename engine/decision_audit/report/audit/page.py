"""The order of an audit's report."""

from decision_audit.report.audit.experimenting import experimenting
from decision_audit.report.audit.log_trust import log_trust
from decision_audit.report.audit.opening import opening
from decision_audit.report.audit.options import options
from decision_audit.report.audit.people import people
from decision_audit.report.audit.provenance import provenance
from decision_audit.report.findings import findings
from decision_audit.report.rendering import render_page
from decision_audit.schema.result import AuditResult


def render_audit(result: AuditResult) -> str:
    chapters = [chapter(result) for chapter in (options, experimenting, log_trust, people, provenance)]
    return render_page(opening(result), [findings(result.checks), *chapters])
