"""The embedded service inside this process, for as long as one command runs."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from audit_cli.startup import importing, open_runtime, upgrade
from audit_workers.forkserver import start_forkserver

if TYPE_CHECKING:
    from audit_service.runtime import Runtime

SETTINGS = {
    # Whatever the environment says of a deployment, a local command must not migrate it or take its jobs.
    "DATABASE_URL": "",
    "REDIS_URL": "",
    "STORAGE_URL": "",
    "STORAGE_OPTIONS": "",
    "API_KEY": "",
    # What a killed command left unfinished is not worth the next one's time.
    "MAX_ATTEMPTS": "1",
    "OUTAGE_ATTEMPTS": "3",
    "SHUTDOWN_SECONDS": "0",
}


@contextmanager
def local_service(folder: Path, works: bool) -> Iterator[tuple[str, str]]:
    """Its address, on a free loopback port, and a key that ends with it."""
    os.environ.update({f"DECISION_AUDIT_{name}": value for name, value in SETTINGS.items()})
    os.environ.setdefault("DECISION_AUDIT_LOG_LEVEL", "error")
    if works:
        start_forkserver()  # first, so that it loads the engine while this process loads the API
    with importing():
        import audit_service.app  # noqa: F401
        from audit_workers.embedded import embedded_worker
    with open_runtime(folder) as runtime:
        (folder / ".gitignore").write_text("*\n")
        upgrade(runtime)
        worker = embedded_worker(runtime) if works else nullcontext()
        with _temporary_key(runtime) as key, _listening(runtime) as url, worker:
            yield url, key


@contextmanager
def _temporary_key(runtime: "Runtime") -> Iterator[str]:
    from audit_service.keys.service import FIRST_PROJECT, create_key, find_key

    with runtime.write() as session:
        secret = create_key(session, FIRST_PROJECT, "command line")
    try:
        yield secret
    finally:
        with runtime.write() as session:
            session.delete(find_key(session, secret))


@contextmanager
def _listening(runtime: "Runtime") -> Iterator[str]:
    import uvicorn

    from audit_service.app import create_app

    app = create_app(runtime)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off"))
    listener = socket.socket(proto=socket.IPPROTO_TCP)  # asyncio sets TCP_NODELAY only if it is named
    listener.bind(("127.0.0.1", 0))
    listener.listen()  # calls wait in the backlog until the thread is up
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    except BaseException:
        server.should_exit = True
        thread.join(5)  # an upload that was cut short still has its file to remove
        raise
    # Every call has been answered, so the server may end with the process. Its own shutdown would only sleep.
    app.state.live.tally.write()
