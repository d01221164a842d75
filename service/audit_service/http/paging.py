"""Lists come a page at a time, newest first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import ConfigDict, Field
from sqlalchemy import ColumnElement, select

from audit_service.http.context import Caller
from audit_service.tables import Row
from decision_audit.schema.base import Output

Item = TypeVar("Item")


class Page(Output, Generic[Item]):
    # For each `Page[Item]`, pydantic would search every loaded module for a source that does not exist.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item]
    next_cursor: str | None = Field(description="Pass it as `cursor` to get the next page. Null on the last.")


@dataclass
class PageRequest:
    limit: Annotated[int, Query(ge=1, le=200)] = 50
    cursor: Annotated[str | None, Query(max_length=100)] = None

    def fetch(
        self,
        caller: Caller,
        table: type[Row],
        show: Callable[[Row], Item],
        *conditions: ColumnElement[bool],
        **filters: str,
    ) -> Page[Item]:
        query = select(table).filter_by(project=caller.project, **filters).where(*conditions)
        if self.cursor:
            query = query.where(table.id < self.cursor)
        with caller.runtime.read() as session:
            rows = session.scalars(query.order_by(table.id.desc()).limit(self.limit + 1)).all()
        items = [show(row) for row in rows[: self.limit]]
        return Page(items=items, next_cursor=rows[self.limit - 1].id if len(rows) > self.limit else None)


Paging = Annotated[PageRequest, Depends()]
