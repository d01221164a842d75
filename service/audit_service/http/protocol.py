"""HTTP as uvicorn speaks it, but with a problem document for a request that never reaches the application."""

from uvicorn.protocols.http.h11_impl import H11Protocol

from audit_service.errors import ServiceError
from audit_service.http.problems import MEDIA_TYPE

MALFORMED = ServiceError(400, "invalid_http", "The request is not valid HTTP, or its address or headers are too long.")


class Protocol(H11Protocol):
    """Not httptools, which would keep headers of any length in memory."""

    def send_400_response(self, msg: str) -> None:
        body = MALFORMED.problem.model_dump_json().encode()
        head = f"content-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\nconnection: close"
        self.transport.write(f"HTTP/1.1 400 Bad Request\r\n{head}\r\n\r\n".encode() + body)
        self.transport.close()
