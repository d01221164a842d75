"""Storing a file together with the row that owns it, so that neither is left without the other."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from sqlalchemy.exc import SQLAlchemyError

from audit_service.files.trash import ABANDONED_AFTER, discard
from audit_service.runtime import Runtime
from audit_service.tables import Row


def store_with_row(runtime: Runtime, row: Row, name: str, chunks: Iterable[bytes], commit: Callable[[], Row]) -> Row:
    """The file counts as trash until `commit` stores the row and calls `trash.forget` in one transaction.

    For a repeated request `commit` returns the earlier row instead, and the file is removed.
    """

    def erase() -> None:
        with runtime.erase() as session:
            discard(session, row.id)

    runtime.verify_storage()
    with runtime.write() as session:
        discard(session, row.id, ABANDONED_AFTER)
    try:
        runtime.storage.write(name, chunks)
        stored = commit()
    except SQLAlchemyError:
        raise  # The commit may have gone through. If not, the file is still trash.
    except BaseException:
        with suppress(Exception):  # first, since on a full disk the database cannot write until it is gone
            runtime.storage.remove(row.id)
        erase()
        raise
    if stored is not row:
        erase()
    return stored
