"""A production worker: Celery listens to Redis and wakes the threads that take jobs."""

from celery.signals import setup_logging

from audit_service.broker import WAKE_TASK, celery_app
from audit_service.runtime import Runtime
from audit_workers.worker import Worker


def run_celery_worker(runtime: Runtime, redis_url: str) -> None:
    """Returns after SIGTERM."""
    app = celery_app(redis_url)
    # Any receiver of this signal makes Celery leave logging alone.
    setup_logging.connect(lambda **_: None, weak=False)
    with Worker(runtime) as worker:

        def wake(job_id: str) -> None:
            worker.wake(job_id)

        app.task(wake, name=WAKE_TASK)
        app.Worker(pool="solo", quiet=True, without_heartbeat=True, without_gossip=True, without_mingle=True).start()
