"""A local S3 server, started once for the tests that ask for it. It can be made to refuse calls."""

import logging
import threading
import uuid
from contextlib import contextmanager

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

KEY, SECRET = "test-key-id", "test-secret-key"
DENIED, SLOW_DOWN = (403, "AccessDenied"), (503, "SlowDown")


class S3Server:
    def __init__(self):
        from moto.server import create_backend_app

        self._moto, self._rules = create_backend_app("s3"), []
        self.http = make_server("127.0.0.1", 0, self._answer, threaded=True)
        url = f"http://127.0.0.1:{self.http.server_port}"
        self.options = {"endpoint_url": url, "key": KEY, "secret": SECRET}
        self.grant = {"endpoint_url": url, "access_key_id": KEY, "secret_access_key": SECRET}

    def filesystem(self):
        import s3fs

        return s3fs.S3FileSystem(**self.options, use_listings_cache=False)

    def new_bucket(self, only_prefix=None, versioned=False):
        """With `only_prefix`, as under a policy that grants no right to the bucket as a whole."""
        name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.filesystem().mkdir(name)
        if versioned:
            self.filesystem().make_bucket_versioned(name)

        def policy(request):
            bucket, _, key = request.path[1:].partition("/")
            return bucket == name and not (key or request.args.get("prefix", "")).startswith(only_prefix) and DENIED

        if only_prefix:
            self._rules.append(policy)
        return name

    @contextmanager
    def ruled_by(self, rule):
        """`rule` sees each request first, and may return a status and an error code to refuse it with."""
        self._rules.append(rule)
        try:
            yield
        finally:
            self._rules.remove(rule)

    def _answer(self, environ, start_response):
        request = Request(environ)
        if refusal := next(filter(None, (rule(request) for rule in list(self._rules))), None):
            request.get_data()
            body = f"<Error><Code>{refusal[1]}</Code><Message>{refusal[1]}</Message></Error>"
            return Response(body, refusal[0])(environ, start_response)
        return self._moto(environ, start_response)


@pytest.fixture(scope="session")
def s3_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = S3Server()
    threading.Thread(target=server.http.serve_forever, daemon=True).start()
    yield server
    server.http.shutdown()
