"""What a process holds for as long as it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import structlog
from sqlalchemy.orm import Session

from audit_service.database import Database
from audit_service.files.storage import Storage
from audit_service.settings import Settings

log = structlog.get_logger()


class Runtime:
    def __init__(self, settings: Settings) -> None:
        for folder in (settings.data_dir, settings.scratch_dir, settings.files_dir):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = Database(settings)
        self.storage = Storage(settings)
        self.listeners: list[Callable[[str], None]] = []
        if settings.redis_url:
            from audit_service import broker

            app = broker.celery_app(settings.redis_url.get_secret_value())
            self.listeners.append(partial(broker.publish, app))

    def read(self) -> Session:
        return self.database.read()

    @contextmanager
    def write(self, project: str | None = None) -> Iterator[Session]:
        """A transaction. Once it has committed, workers are told of the jobs that it made ready."""
        with self.database.write(project) as session:
            yield session
        if job_id := session.info.get("ready"):
            for listener in self.listeners:
                try:
                    listener(job_id)
                except Exception as error:
                    log.warning("job not announced; a sweep will find it", job_id=job_id, exc_info=error)
