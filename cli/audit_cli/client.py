"""The service's HTTP API, as the commands use it."""

import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import httpx

from audit_cli.failure import CommandError, ExitCode, misuse
from audit_cli.flags.table import Document
from audit_cli.outputs import write_whole
from audit_cli.terminal import ShowProgress, plain

CHUNK_BYTES = 2**20
LONGEST_NAME = 200
PATIENCE_SECONDS = 60
TRY_AGAIN = (429, 502, 503, 504)


class Client:
    """Once the server has answered, a call waits out a restart or a rate limit."""

    def __init__(self, http: httpx.Client, show: ShowProgress) -> None:
        self._http, self._show = http, show
        self._datasets: list[str] = []
        # Finds a wrong address or key before a long upload does.
        reply = self._send("GET", "/v1/audits", patience=0, params={"limit": 1})
        if '"next_cursor"' not in reply.text:
            raise self._unexpected(reply)

    def read(self, path: str, **params: object) -> Document:
        return self._send("GET", path, params=params).json()

    def post(self, path: str, body: Document) -> Document:
        """For a call that is answered at once."""
        return self._create(path, body).json()

    def delete(self, path: str) -> None:
        self._send("DELETE", path)

    def run(self, path: str, body: Document, title: str) -> Document:
        """Submits a job, and returns it once it has succeeded."""
        return self._finish(self._create(path, body).headers["Location"], title)

    def upload(self, path: Path, options: Document) -> Document:
        """Returns the finished data set, which lasts until `remove_datasets`."""
        query = options | {"name": plain(path.name).plain[-LONGEST_NAME:]}
        try:
            with path.open("rb") as file:
                chunks = self._chunks(file, f"sending {path.name}")
                accepted = self._send("POST", "/v1/datasets/upload", patience=0, content=chunks, params=query)
            return self._finish_dataset(accepted, path.name)
        except OSError as error:
            raise misuse(f"Cannot read {path}: {error.strerror}.") from None
        except CommandError as error:
            raise CommandError(error.exit_code, error.code, f"{path}: {error.message}") from None

    def refer(self, reference: Document, options: Document) -> Document:
        """Like `upload`, for data that the server fetches."""
        body = {"reference": reference, "options": options}
        return self._finish_dataset(self._create("/v1/datasets", body), "the reference")

    def keep_datasets(self) -> None:
        self._datasets.clear()

    def remove_datasets(self) -> None:
        for location in self._datasets:
            with suppress(CommandError):
                self._send("DELETE", location, patience=0)

    def download(self, path: str, target: Path, **params: object) -> None:
        self._show(f"writing {target.name}", 1)
        reply = self._send("GET", path, stream=True, params=params)
        try:
            with self._reaching():
                write_whole(target, reply.iter_bytes(CHUNK_BYTES))
        finally:
            reply.close()

    def collect(self, collection: str, job_id: str, report: Path) -> Document:
        """Saves an audit's or a study's report. Returns its result, with its `id` and that file's path."""
        result = self.read(f"/v1/{collection}/{job_id}/result")
        self.download(f"/v1/{collection}/{job_id}/report", report)
        return {"id": job_id, "report": str(report), **result}

    def _create(self, path: str, body: Document) -> httpx.Response:
        headers = {"Content-Type": "application/json", "Idempotency-Key": uuid.uuid4().hex}
        # httpx's own encoder would raise on an infinity or half a character, which the server refuses in words.
        return self._send("POST", path, content=json.dumps(body), headers=headers)

    def _chunks(self, file: BinaryIO, stage: str) -> Iterator[bytes]:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        while chunk := file.read(CHUNK_BYTES):
            self._show(stage, file.tell() / size if size else 0)
            yield chunk

    def _finish_dataset(self, accepted: httpx.Response, title: str) -> Document:
        self._datasets.append(accepted.headers["Location"])
        return self._finish(self._datasets[-1], title)

    def _finish(self, location: str, title: str) -> Document:
        started = time.monotonic()
        try:
            while not (job := self.read(location))["finished_at"]:
                self._show(f"{title}: {job['progress']['stage']}", job["progress"]["fraction"])
                time.sleep(min(1, 0.02 + (time.monotonic() - started) / 100))
        except KeyboardInterrupt:
            with suppress(CommandError):
                self._send("POST", f"{location}/cancel", patience=0)
            raise
        if job["status"] == "cancelled":
            raise CommandError(ExitCode.FAULT, "cancelled", f"`{job['id']}` was cancelled on the server.")
        if job["error"]:
            raise _refusal(job["error"])
        return job

    def _send(
        self, method: str, path: str, patience: float = PATIENCE_SECONDS, stream: bool = False, **options: Any
    ) -> httpx.Response:
        request, deadline = self._http.build_request(method, path, **options), time.monotonic() + patience
        with self._reaching():
            while True:
                try:
                    reply = self._http.send(request, stream=stream)
                    if reply.is_success:
                        break
                    reply.read()
                    if reply.status_code not in TRY_AGAIN or time.monotonic() >= deadline:
                        break
                except httpx.TransportError:
                    if time.monotonic() >= deadline:
                        raise
                time.sleep(1)
        if reply.headers.get("Content-Type") == "application/problem+json":
            raise _refusal(reply.json())
        if not reply.is_success:
            raise self._unexpected(reply)
        return reply

    def _unexpected(self, reply: httpx.Response) -> CommandError:
        answer = f"{reply.status_code} {reply.reason_phrase}"
        message = f"{self._address} answered {answer}, but not as decision-audit does. Check --url."
        return CommandError(ExitCode.SERVER, "unexpected_reply", message)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            message = f"No answer from {self._address}: {str(error).rstrip('.') or type(error).__name__}."
            raise CommandError(ExitCode.SERVER, "unreachable", message) from None

    @property
    def _address(self) -> str:
        return str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")


def _refusal(problem: Document) -> CommandError:
    status, code, detail = problem["status"], problem["code"], problem["detail"]
    if status == 401 and "expired" in detail:
        return CommandError(ExitCode.SERVER, code, f"DECISION_AUDIT_API_KEY: {detail}")
    if status == 401:
        return CommandError(ExitCode.SERVER, code, "The server does not know the key in DECISION_AUDIT_API_KEY.")
    if status == 404 and "/docs" in detail:  # the call itself is unknown
        return CommandError(ExitCode.SERVER, code, f"{detail} Check --url, and the server's version.")
    if status == 403 or status in TRY_AGAIN:
        return CommandError(ExitCode.SERVER, code, detail)
    if status == 404 or code == "invalid_request":
        return CommandError(ExitCode.USAGE, code, detail)
    return CommandError(ExitCode.DATA if status < 500 else ExitCode.FAULT, code, detail)
