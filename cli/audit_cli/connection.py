"""Where a command's work is done: on a server if one is named, and else in this process."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from audit_cli.failure import CommandError, ExitCode, misuse
from audit_cli.terminal import progress_bar

if TYPE_CHECKING:
    from audit_cli.client import Client

PANEL = "Where it runs"
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        envvar="DECISION_AUDIT_URL",
        metavar="URL",
        help="A running server. Its key goes in DECISION_AUDIT_API_KEY. Without one, the work is done here.",
        rich_help_panel=PANEL,
    ),
]
LocalDir = Annotated[
    Path,
    typer.Option(
        "--data-dir",
        envvar="DECISION_AUDIT_DATA_DIR",
        help="Keeps the audits that are run here.",
        rich_help_panel=PANEL,
    ),
]
LOCAL_DIR = Path("decision-audit-data")


@contextmanager
def connect(url: str | None, data_dir: Path, runs_jobs: bool = True, keep_data: bool = False) -> Iterator["Client"]:
    """Shows a progress bar meanwhile. Copies of the user's data are removed at the end, unless they are kept."""
    # A scheduler's SIGTERM cancels the job and removes the uploads, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as does closing the terminal, except under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with ExitStack() as stack:
        show = stack.enter_context(progress_bar())
        if url:
            address, key = _checked(url), _key()
        else:
            from audit_cli.local import local_service

            # Apart from what `serve` keeps there, so that neither takes the other's jobs.
            address, key = stack.enter_context(local_service(data_dir / "local", runs_jobs))

        import httpx

        from audit_cli.client import Client

        http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(120, connect=10),
            trust_env=bool(url),  # local data must not go to a proxy
            verify=bool(url),  # the local service speaks plain HTTP, and certificates are slow to load
        )
        client = Client(stack.enter_context(http), show)
        stack.callback(client.remove_datasets)
        yield client
        if keep_data:
            client.keep_datasets()


def _checked(url: str) -> str:
    from pydantic import AnyHttpUrl, ValidationError

    try:
        address = AnyHttpUrl(url)
    except ValidationError:
        raise misuse("--url takes an address such as https://audit.example.com.") from None
    return str(address).removesuffix("/").removesuffix("/v1")


def _key() -> str:
    key = os.environ.get("DECISION_AUDIT_API_KEY", "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise CommandError(ExitCode.SERVER, "unauthenticated", "Put the server's key in DECISION_AUDIT_API_KEY.")
    return key
