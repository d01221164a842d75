"""Each notice is a job, made in the transaction that caused it, so none is lost or made twice."""

import json
from typing import Literal

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from audit_service.errors import WEBHOOK_GONE
from audit_service.jobs.kinds import Kind
from audit_service.jobs.models import UNFINISHED, Job
from audit_service.jobs.service import enqueue, new_job
from audit_service.tables import Document, now
from audit_service.webhooks.models import WebhookRow

EventType = Literal["job.finished", "verdict.changed"]


def notify_finished(session: Session, job: Job) -> None:
    if job.error and job.error["code"] == WEBHOOK_GONE:
        _disable(session, session.get_one(WebhookRow, job.owner_id))
    if not job.traits.collection:
        return
    about = {"id": job.id, "kind": job.traits.noun, "location": job.location, "series": job.series}
    # A cause can quote a cell, and what has been sent cannot be deleted.
    error = job.error and job.error | {"detail": f"The cause is at {job.location}.", "errors": []}
    _notify(session, job, "job.finished", about | {"status": job.status, "error": error})
    if (standing := job.summary.get("standing")) and standing["changed"]:
        change = {"previous": standing["previous"], "verdict": job.summary["verdict"]}
        _notify(session, job, "verdict.changed", about | change)


def _notify(session: Session, job: Job, event: EventType, data: Document) -> None:
    body = json.dumps({"type": event, "timestamp": now().isoformat(), "data": data})
    for webhook in session.scalars(select(WebhookRow).filter_by(project=job.project, disabled_at=None)).all():
        if event in webhook.events:
            request = {"url": webhook.url, "secret": webhook.secret, "body": body}
            delivery = new_job(job.project, Kind.DELIVERY, request, summary={"event": event, "job_id": job.id})
            delivery.owner_id, delivery.subject_id = webhook.id, job.id
            enqueue(session, delivery)


def _disable(session: Session, webhook: WebhookRow) -> None:
    webhook.disabled_at = now()
    unsent = update(Job).where(Job.owner_id == webhook.id, Job.status.in_(UNFINISHED))
    session.execute(
        unsent.values(status="cancelled", stage="cancelled", finished_at=now(), ready_at=None, lease_ends_at=None)
    )
