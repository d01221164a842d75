"""Each notice is a job, made in the transaction that caused it, so none is lost or made twice."""

import json
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from audit_service.jobs.models import COLLECTIONS, Job, Kind
from audit_service.jobs.service import enqueue, new_job
from audit_service.tables import Document, now
from audit_service.webhooks.models import WebhookRow

EventType = Literal["job.finished", "verdict.changed"]


def notify_finished(session: Session, job: Job) -> None:
    if job.kind not in COLLECTIONS:
        return
    about = {"id": job.id, "kind": job.kind, "location": job.location, "series": job.series}
    _notify(session, job.project, "job.finished", about | {"status": job.status, "error": job.error})
    if (standing := job.summary.get("standing")) and standing["changed"]:
        change = {"previous": standing["previous"], "verdict": job.summary["verdict"]}
        _notify(session, job.project, "verdict.changed", about | change)


def _notify(session: Session, project: str, event: EventType, data: Document) -> None:
    body = json.dumps({"type": event, "timestamp": now().isoformat(), "data": data})
    for webhook in session.scalars(select(WebhookRow).filter_by(project=project)).all():
        if event in webhook.events:
            request = {"url": webhook.url, "secret": webhook.secret, "body": body}
            summary = {"event": event, "job_id": data["id"]}
            enqueue(session, new_job(project, Kind.DELIVERY, request, owner_id=webhook.id, summary=summary))
