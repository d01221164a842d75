"""The commands that run the service."""

import gc
import signal
from typing import TYPE_CHECKING, Annotated

import typer

from audit_cli.startup import DataDir, open_runtime, require_migrated, set_first_key, stop, upgrade_database

if TYPE_CHECKING:
    from audit_service.runtime import Runtime

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


def serve(port: Port = 8000, data_dir: DataDir = None, host: Host = "127.0.0.1") -> None:
    """Run the API and a worker in one process, on SQLite and local files."""
    from audit_workers.worker import Worker

    with open_runtime(data_dir) as runtime:
        upgrade_database(runtime)
        set_first_key(runtime)
        with Worker(runtime):
            typer.echo(f"Serving on http://{host}:{port}; the calls are listed at /docs")
            _listen(runtime, host, port)


def api(port: Port = 8000, data_dir: DataDir = None, host: Host = "127.0.0.1") -> None:
    """Run the API alone, for production."""
    with open_runtime(data_dir) as runtime:
        require_migrated(runtime)
        if runtime.settings.api_key:
            set_first_key(runtime)
        _listen(runtime, host, port)


def worker(data_dir: DataDir = None) -> None:
    """Run a Celery worker, for production."""
    from audit_workers.celery_worker import run_celery_worker

    with open_runtime(data_dir) as runtime:
        if not runtime.settings.redis_url:
            stop("Set DECISION_AUDIT_REDIS_URL, or use `decision-audit serve`, which needs no Redis.")
        require_migrated(runtime)
        run_celery_worker(runtime, runtime.settings.redis_url.get_secret_value())


def migrate(data_dir: DataDir = None) -> None:
    """Create or upgrade the database, and its first key."""
    with open_runtime(data_dir) as runtime:
        upgrade_database(runtime)
        set_first_key(runtime)


def openapi() -> None:
    """Print the API's specification."""
    from audit_service.app import specification

    typer.echo(specification(), nl=False)


def _listen(runtime: "Runtime", host: str, port: int) -> None:
    import uvicorn

    from audit_service.app import create_app
    from audit_service.http.protocol import Protocol

    # uvicorn repeats the signal once it has stopped, which would end the process before jobs are handed back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app = create_app(runtime)
    # A full collection of all that was just imported would stall every call in progress.
    gc.freeze()
    uvicorn.run(
        app,
        host=host,
        port=port,
        http=Protocol,
        h11_max_incomplete_event_size=2**16,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=round(runtime.settings.shutdown_seconds),
    )
