"""Finding and counting a project's own rows."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from audit_service.errors import ServiceError, not_found
from audit_service.tables import ProjectTable, Row


def find_own(session: Session, project: str, table: type[Row], row_id: str) -> Row:
    row = session.get(table, row_id)
    if not row or row.project != project:
        raise not_found(table.__tablename__.removesuffix("s"), row_id)
    return row


def add_within_limit(session: Session, row: ProjectTable, limit: int) -> None:
    table = type(row)
    if session.execute(select(func.count()).where(table.project == row.project)).scalar_one() >= limit:
        raise ServiceError(422, "limit_reached", f"A project may have {limit} {table.__tablename__}.")
    session.add(row)
