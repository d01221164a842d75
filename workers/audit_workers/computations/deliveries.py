import signal
from datetime import UTC, datetime
from typing import NoReturn

import httpx
from standardwebhooks import Webhook

from audit_service.addresses import guarded_client, retry_after
from audit_service.errors import WEBHOOK_GONE, OutageError, ServiceError
from audit_workers.task import Outcome, Progress, Task

TIMEOUT_SECONDS = 15


def deliver(task: Task, progress: Progress) -> Outcome:
    """Signed as Standard Webhooks lays down. It follows no redirect and reads no answer's body."""
    # A receiver that trickles its headers never trips the timeout.
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(2 * TIMEOUT_SECONDS)
    body, sent_at = task.request["body"], datetime.now(UTC)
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
            if reply.status_code == httpx.codes.GONE:
                detail = "The webhook's address answered 410, so nothing more is sent to it."
                raise ServiceError(410, WEBHOOK_GONE, detail)
            raise _not_taken(f"answered {reply.status_code}", retry_after(reply))
    except httpx.HTTPError as error:
        raise _not_taken(f"could not be reached ({type(error).__name__})") from None


def _give_up(*_: object) -> NoReturn:
    raise _not_taken("did not finish its answer in time")


def _not_taken(cause: str, wait: float = 0) -> OutageError:
    return OutageError(ServiceError(502, "delivery_failed", f"The webhook's address {cause}."), wait)
