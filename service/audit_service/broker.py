"""The one place that configures Celery.

A message only says that a job's row is waiting. It goes to every worker, so that whichever has room takes
the job, and a message that is lost or doubled changes nothing.
"""

from celery import Celery
from kombu import Exchange, Queue

WAKE_TASK = "decision_audit.job_ready"
QUEUE = "decision-audit"
TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}


def celery_app(redis_url: str) -> Celery:
    app = Celery("decision_audit", broker=redis_url, set_as_current=False)
    app.conf.update(
        task_queues=[Queue(QUEUE, Exchange(QUEUE, type="fanout"))],
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options=TIMEOUTS,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def publish(app: Celery, job_id: str) -> None:
    with app.connection_for_write(transport_options=TIMEOUTS | {"max_retries": 0}) as connection:
        app.send_task(WAKE_TASK, [job_id], connection=connection)
