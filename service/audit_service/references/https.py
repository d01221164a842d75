"""Files at an HTTPS address."""

from pathlib import Path

import httpx

from audit_service.addresses import check_address, guarded_client
from audit_service.references.schema import Grants
from decision_audit.errors import InputError
from decision_audit.intake.limits import check_size
from decision_audit.schema.intake import IntakeLimits


def download(url: str, grants: Grants, scratch: Path, limits: IntakeLimits) -> Path:
    check_address(url, grants.private_hosts)
    host, copy = httpx.URL(url).host, scratch / "download"
    try:
        with guarded_client(grants.private_hosts) as client, copy.open("wb") as file:
            client.headers["Accept-Encoding"] = "identity"
            response = client.send(client.build_request("GET", url), stream=True)
            # httpx would follow redirects itself, but reads the body of each into memory.
            for _ in range(client.max_redirects):
                if response.next_request:
                    response.close()
                    response = client.send(response.next_request, stream=True)
            if response.status_code != httpx.codes.OK:
                reason = "too many redirects" if response.next_request else f"status {response.status_code}"
                raise InputError("reference_unreadable", f"`{host}` answered with {reason}, not a file.")
            check_size(int(response.headers.get("Content-Length", 0)), limits)
            # Raw, so that a gzipped answer is unpacked by intake, under its limits.
            for chunk in response.iter_raw():
                file.write(chunk)
                check_size(file.tell(), limits)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError("reference_unreadable", f"`{host}` could not be read: {_cause(error)}.") from None
    return copy


def _cause(error: Exception) -> str:
    """In our own words, because the library's may quote the address."""
    if isinstance(error, httpx.TimeoutException):
        return "it did not answer in time"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted"
    if isinstance(error, httpx.ConnectError):
        return "the name is unknown or the connection was refused"
    return "its answer was cut off or malformed"
