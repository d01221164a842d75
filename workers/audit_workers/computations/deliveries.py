import signal

import httpx
from standardwebhooks import Webhook

from audit_service.addresses import guarded_client
from audit_service.errors import ServiceError
from audit_service.tables import now
from audit_workers.task import Outcome, Progress, Task

TIMEOUT_SECONDS = 10


def deliver(task: Task, progress: Progress) -> Outcome:
    """Signed as Standard Webhooks lays down. It follows no redirect and reads no answer's body."""
    # A receiver that trickles its headers never trips the timeout. The alarm ends this process.
    signal.alarm(3 * TIMEOUT_SECONDS)
    body, sent_at = task.request["body"], now()
    headers = {
        "content-type": "application/json",
        "webhook-id": task.job_id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(task.request["secret"]).sign(task.job_id, sent_at, body),
    }
    try:
        with (
            guarded_client(task.settings.grants_of(task.project).private_hosts, TIMEOUT_SECONDS) as client,
            client.stream("POST", task.request["url"], content=body, headers=headers) as reply,
        ):
            if reply.is_success:
                return Outcome()
            cause = f"answered {reply.status_code}"
    except httpx.HTTPError as error:
        cause = f"could not be reached ({type(error).__name__})"
    raise ServiceError(502, "delivery_failed", f"The webhook's address {cause}.")
