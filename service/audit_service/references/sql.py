"""Tables and queries on the connections that the operator named."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from audit_service.database import parse_url
from audit_service.references.schema import Grants, SqlReference
from decision_audit.errors import InputError
from decision_audit.names import listing

# These run one statement a call and can be made to refuse writes. On others no text of a user's is run.
_QUERY_DRIVERS = ("postgresql+psycopg", "sqlite", "sqlite+pysqlite")
_SQLITE_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(\*/|$)""", re.DOTALL)
_CELLS_PER_FETCH = 200_000


def granted_database(reference: SqlReference, grants: Grants) -> sa.URL:
    name = reference.connection
    if name not in grants.connections:
        known = listing(grants.connections) or "none"
        raise InputError("reference_not_allowed", f"There is no connection `{name}`. This project has {known}.")
    try:
        url = parse_url(grants.connections[name].get_secret_value())
    except (SQLAlchemyError, ValueError):
        raise _unreachable(name) from None
    if reference.query is not None:
        if url.drivername not in _QUERY_DRIVERS:
            raise InputError(
                "reference_not_allowed",
                f"A query on `{name}` cannot be held to reading. Save it as a view and give that as `table`.",
            )
        # Only for an early answer: it is the database that refuses to write.
        bare = _QUOTED_OR_COMMENT.sub(" ", reference.query).strip().removesuffix(";")
        if ";" in bare or not re.match(r"[\s(]*(select|with|values|table)\b", bare, re.IGNORECASE):
            raise InputError("reference_not_allowed", "The `query` must be one SELECT statement.")
    return url


@contextmanager
def select(reference: SqlReference, grants: Grants) -> Iterator[tuple[list[str], Iterator[Sequence[Any]]]]:
    """The columns' names, and the rows in chunks."""
    url = granted_database(reference, grants)
    try:
        connection = _connect_read_only(url)
    except (SQLAlchemyError, ImportError, TypeError, ValueError):
        raise _unreachable(reference.connection) from None
    try:
        with connection:
            if reference.table is not None:
                schema, _, name = reference.table.rpartition(".")
                result = connection.execute(sa.select(sa.text("*")).select_from(sa.table(name, schema=schema or None)))
            else:
                result = connection.exec_driver_sql(str(reference.query), execution_options={"no_parameters": True})
            names = list(result.keys())
            yield names, result.partitions(1 + _CELLS_PER_FETCH // max(len(names), 1))
    except SQLAlchemyError as error:
        if not isinstance(error, DBAPIError) or error.connection_invalidated:
            raise _unreachable(reference.connection) from None
        reason = str(error.orig).partition("\n")[0][:300]
        raise InputError("reference_unreadable", f"`{reference.connection}` refused: {reason}") from None


def _connect_read_only(url: sa.URL) -> sa.Connection:
    options: dict[str, Any] = {"stream_results": True}
    if url.get_backend_name() == "postgresql":
        options["postgresql_readonly"] = True
        url = url.update_query_dict({"connect_timeout": url.query.get("connect_timeout", "15")})
    if url.get_backend_name() == "sqlite":
        path = str(url.database) if "uri" in url.query else f"file:{quote(str(url.database))}"
        url = url.set(database=path).update_query_dict({"mode": "ro", "uri": "true"})
    connection = sa.create_engine(url, poolclass=sa.NullPool, execution_options=options).connect()
    if isinstance(driver := connection.connection.driver_connection, sqlite3.Connection):
        # A read-only file still allows ATTACH and VACUUM INTO, which reach other files.
        driver.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY)
    return connection


def _unreachable(name: str) -> InputError:
    """Without the driver's words, which name the host and the user."""
    return InputError(
        "reference_unreadable", f"The connection `{name}` failed. The operator can check its URL and its driver."
    )
