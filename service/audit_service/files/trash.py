"""Files to remove. The intent is a row, so a crash between a commit and a removal leaves nothing behind."""

from datetime import datetime, timedelta

import structlog
from sqlalchemy import delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from audit_service.runtime import Runtime
from audit_service.tables import Table, now

RETRY_AFTER = timedelta(minutes=1)

log = structlog.get_logger()


class Trash(Table):
    __tablename__ = "trash"

    name: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[datetime]


def discard(session: Session, name: str, after: timedelta = timedelta()) -> None:
    session.merge(Trash(name=name, due_at=now() + after))


def forget(session: Session, name: str) -> None:
    session.execute(delete(Trash).where(Trash.name == name))


def empty_trash(runtime: Runtime) -> None:
    with runtime.read() as session:
        names = session.scalars(select(Trash.name).where(Trash.due_at <= now()).limit(1_000)).all()
    for name in names:
        try:
            runtime.storage.remove(name)
        except Exception as error:
            log.warning("files not removed; it will be tried again", name=name, exc_info=error)
            with runtime.write() as session:
                discard(session, name, RETRY_AFTER)
            return
        with runtime.write() as session:
            forget(session, name)
