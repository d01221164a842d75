"""What the commands that run or manage the service do first."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from audit_service.runtime import Runtime

DataDir = Annotated[
    Path | None,
    typer.Option(
        help="Holds the embedded database, the files and work in progress.", show_default="decision-audit-data"
    ),
]


def stop(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


@contextmanager
def importing() -> Iterator[None]:
    """What is imported stays for good. Searching it for garbage would slow the start, each call and the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def open_runtime(data_dir: Path | None) -> Iterator["Runtime"]:
    from pydantic import ValidationError
    from pydantic_settings import SettingsError

    from audit_service.errors import ServiceError, database_faults
    from audit_service.logs import configure_logging
    from audit_service.runtime import Runtime
    from audit_service.settings import Settings

    try:
        settings = Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        names = [("__".join(map(str, fault["loc"])).upper(), fault["msg"]) for fault in error.errors()]
        stop("\n".join(f"DECISION_AUDIT_{name}: {message}" for name, message in names))
    except SettingsError as error:
        stop(f"A setting is not valid JSON: {error}")
    configure_logging(settings.log_level)
    try:
        yield Runtime(settings)
    except ServiceError as error:
        stop(error.detail)
    except database_faults() as error:
        stop(f"The database cannot be used: {getattr(error, 'orig', error)}")


def require_migrated(runtime: "Runtime") -> None:
    from audit_migrations import is_current

    if not is_current(runtime.database.engine):
        stop("The database does not match this version. Check the settings, or run `decision-audit migrate`.")


def join(runtime: "Runtime") -> None:
    """Stops unless the database and the storage are ready and belong together."""
    from audit_service.files.mark import join_storage

    require_migrated(runtime)
    join_storage(runtime.database, runtime.storage)


def upgrade(runtime: "Runtime") -> None:
    from audit_service.upkeep.upgrade import upgrade_installation

    upgrade_installation(runtime)


def set_first_key(runtime: "Runtime") -> None:
    from audit_service.keys.service import FIRST_PROJECT, install_first_key

    configured = runtime.settings.api_key
    with runtime.write(FIRST_PROJECT) as session:
        generated = install_first_key(session, configured.get_secret_value() if configured else None)
    if generated:
        typer.echo(f"Your API key, shown only this once: {generated}")
