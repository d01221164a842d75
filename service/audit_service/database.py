"""Transactions that behave alike on SQLite and Postgres."""

import fcntl
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import URL, Engine, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session, sessionmaker

from audit_service.settings import Settings

POSTGRES_OPTIONS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 15_000,
    # A frozen process must not keep its locks.
    "options": "-c idle_in_transaction_session_timeout=15s",
}


class Database:
    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.sqlite_file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.engine = _sqlite_engine(url) if self.sqlite_file else _postgres_engine(url)
        self._writing = sessionmaker(self.engine, expire_on_commit=False)
        self._reading = sessionmaker(self.engine.execution_options(isolation_level="AUTOCOMMIT"))

    def read(self) -> Session:
        return self._reading()

    @contextmanager
    def write(self, project: str | None = None) -> Iterator[Session]:
        """Commits on leaving. Transactions that name the same project run one after another."""
        with self._writers_turn(), self._writing.begin() as session:
            if project and not self.sqlite_file:
                session.execute(select(func.pg_advisory_xact_lock(zlib.crc32(project.encode()))))
            yield session

    def _writers_turn(self) -> AbstractContextManager[None]:
        # Before 3.51.3, SQLite's write-ahead log can be damaged when one connection commits while another
        # checkpoints. Checkpoints happen inside commits, so one writer at a time rules that out.
        return _locked(self.sqlite_file.with_suffix(".lock")) if self.sqlite_file else nullcontext()


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / "decision-audit.db"))
    return parse_url(settings.database_url.get_secret_value())


def parse_url(text: str) -> URL:
    """Postgres goes through psycopg 3 unless the address names another driver."""
    url = make_url(text)
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _postgres_engine(url: URL) -> Engine:
    options = {name: value for name, value in POSTGRES_OPTIONS.items() if name not in url.query}
    return create_engine(
        url, connect_args=options, pool_pre_ping=True, pool_size=10, max_overflow=5, hide_parameters=True
    )


def _sqlite_engine(url: URL) -> Engine:
    if not (file := Path(url.database or "")).exists():
        file.touch(mode=0o600)
    engine = create_engine(url, pool_size=50, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON")

    return engine
