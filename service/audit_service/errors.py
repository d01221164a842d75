"""The service's errors, and the RFC 9457 document that each becomes."""

import errno
from asyncio import CancelledError
from http import HTTPStatus

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from decision_audit.errors import InputError
from decision_audit.schema.base import Output

RETRY_SOON = {"Retry-After": "1"}
WEBHOOK_GONE = "webhook_gone"
FILE_MISSING = (
    500,
    "file_missing",
    "A stored file is missing or damaged. The operator can run `decision-audit check`.",
)


class FieldError(BaseModel):
    field: str
    message: str


class Problem(Output):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable: the thing for a program to test."""
    detail: str
    """The cause, for a person."""
    errors: list[FieldError] = Field(default=[])
    """For `invalid_request`, each field at fault."""


class ServiceError(HTTPException):
    """An HTTPException, because FastAPI turns any other error met while reading a body into a bare 400."""

    def __init__(
        self,
        status: int,
        code: str,
        detail: str,
        headers: dict[str, str] | None = None,
        errors: list[FieldError] | None = None,
    ) -> None:
        super().__init__(status, detail, headers)
        self.problem = Problem(
            title=HTTPStatus(status).phrase, status=status, code=code, detail=detail, errors=errors or []
        )


class OutageError(Exception):
    """Another system is down for now. The job is tried again, and fails with `error` if the outage lasts."""

    def __init__(self, error: Exception, retry_after: float = 0) -> None:
        super().__init__(str(error))
        self.error, self.retry_after = error, retry_after


def unavailable(detail: str) -> ServiceError:
    return ServiceError(503, "unavailable", detail, RETRY_SOON)


def unauthenticated(detail: str = "Send a valid API key as `Authorization: Bearer KEY`.") -> ServiceError:
    return ServiceError(401, "unauthenticated", detail, {"WWW-Authenticate": "Bearer"})


def not_found(noun: str, identifier: str) -> ServiceError:
    """Also the answer for what belongs to another project."""
    return ServiceError(404, "not_found", f"There is no {noun} `{identifier[:100]}`.")


def explain(error: BaseException) -> ServiceError:
    """What a user is told of an exception. An unforeseen one may quote data, so its text is withheld."""
    if isinstance(error, ServiceError):
        return error
    if isinstance(error, OutageError):
        return explain(error.error)
    if isinstance(error, InputError):
        return ServiceError(422, error.code, error.message)
    if is_disk_full(error):
        return ServiceError(507, "storage_full", "The server's disk is full. Nothing was stored.")
    if isinstance(error, database_faults()):
        return unavailable("The database cannot be reached. Try again.")
    if isinstance(error, CancelledError):
        return unavailable("The service is shutting down. Try again.")
    return ServiceError(500, "internal_error", "The service met a fault of its own. Its log has the details.")


def database_faults() -> tuple[type[Exception], ...]:
    """What is raised while the database is down."""
    from sqlalchemy import exc  # slow to import, and a computation has no use for it

    return exc.OperationalError, exc.InterfaceError, exc.TimeoutError


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    # Arrow, SQLite and Postgres give the cause only in words.
    return any(words in str(error) for words in ("No space left on device", "database or disk is full"))
