"""What every table shares."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar

from sqlalchemy import JSON, DateTime, Dialect, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Document = dict[str, Any]


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    """Ids sort by age, so an id is also a list's cursor."""
    return f"{prefix}_{time.time_ns() // 1_000:014x}{secrets.token_hex(5)}"


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite drops time zones, so only UTC is stored."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class Table(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {str: Text, datetime: UtcDateTime, Document: JSON(none_as_null=True)}


class ProjectTable(Table):
    """A row that only its own project may see."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)
    project: Mapped[str] = mapped_column(sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(default=now, sort_order=-1)


Row = TypeVar("Row", bound=ProjectTable)


class CreatedOnce(ProjectTable):
    """A row that `http.idempotency` makes. Its table needs `UniqueConstraint("project", "idempotency_key")`."""

    __abstract__ = True

    idempotency_key: Mapped[str | None]
    fingerprint: Mapped[str | None]
