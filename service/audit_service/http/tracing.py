"""Gives each request an id, a log line and a timing, and a problem document if nothing else answers."""

import re
import secrets
import time
from asyncio import CancelledError

import structlog
from fastapi import Request
from prometheus_client import Histogram
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from audit_service.errors import ServiceError
from audit_service.http.problems import answer_with_problem

REQUEST_SECONDS = Histogram("decision_audit_request_seconds", "Time to answer.", ["operation", "status"])
USABLE_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)

log = structlog.get_logger()


class Tracing:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, started, status = Request(scope), time.perf_counter(), 0
        offered = request.headers.get("x-request-id", "")
        request_id = offered if USABLE_ID.fullmatch(offered) else secrets.token_hex(8)
        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(request_id=request_id)

        async def send_traced(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-Id": request_id, "X-Content-Type-Options": "nosniff"})
            await send(message)

        try:
            # Postgres refuses NUL even as something to look for.
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise ServiceError(400, "invalid_address", "An address may not hold a NUL character.")
            await self.app(scope, receive, send_traced)
        except (Exception, CancelledError) as error:
            if status:
                raise
            await (await answer_with_problem(request, error))(scope, receive, send_traced)
        seconds = time.perf_counter() - started
        REQUEST_SECONDS.labels(getattr(scope.get("route"), "name", "none"), status).observe(seconds)
        # Without the query, which holds the signature of a link.
        return log.info(
            "request", method=request.method, path=scope["path"][:200], status=status, seconds=round(seconds, 4)
        )
