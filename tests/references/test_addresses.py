"""Nothing here connects anywhere but to the loopback servers that it starts."""

import socket

import pytest
import trustme

from audit_service import addresses
from audit_service.addresses import check_address, guarded_client, is_public
from decision_audit.errors import InputError
from tests.support.web import web_server


@pytest.mark.parametrize(
    "address",
    [
        *["127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"],
        *["224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff0e::1"],
        *["::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"],
    ],
)
def test_internal_addresses_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"])
def test_public_addresses(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "url",
    [
        *["https://localhost/", "https://a.LOCALHOST./", "https://127.1/", "https://2130706433/"],
        *["https://0x7f000001/", "https://[::1]/", "https://10.0.0.1/", "https://"],
        *["http://example.com/", "ftp://example.com/", "file:///data", "https://me:word@example.com/"],
        *["https://example.com:99999/", "example.com", f"https://{'a' * 70}..com\n"],
    ],
)
def test_refused_on_its_face(url):
    with pytest.raises(InputError) as caught:
        check_address(url, [])
    assert caught.value.code == "address_not_allowed"


def test_a_grant_covers_one_host_or_one_port():
    check_address("https://example.com/a.csv", [])
    check_address("http://files.internal:81/", ["Files.internal"])
    check_address("http://[::1]/", ["[::1]:80"])
    with pytest.raises(InputError):
        check_address("http://127.0.0.1:81/", ["127.0.0.1:80"])


@pytest.fixture
def dns(monkeypatch):
    """Answers for `files.test`, one list of addresses per look-up."""
    answers, resolve = [], socket.getaddrinfo

    def answer(host, port, *arguments, flags=0, **options):
        if host in ("files.test", b"files.test") and not flags & socket.AI_NUMERICHOST:
            return [resolve(ip, port, type=socket.SOCK_STREAM)[0] for ip in answers.pop(0)]
        return resolve(host, port, *arguments, flags=flags, **options)

    monkeypatch.setattr(socket, "getaddrinfo", answer)
    return answers


def test_a_name_that_leads_to_a_private_address_is_refused(dns):
    dns.append(["127.0.0.1"])
    with web_server() as server, guarded_client([]) as client, pytest.raises(InputError, match="private"):
        client.get(f"https://files.test:{server.server_port}/")
    assert not server.requests


def test_the_connection_goes_to_the_address_that_was_checked(dns, monkeypatch, tmp_path):
    # The server's address plays a public one. A second look-up, which might rebind the name, would fail.
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    dns.append(["127.0.0.1"])
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with web_server(authority.issue_cert("files.test")) as server, guarded_client([]) as client:
        client.get(f"https://files.test:{server.server_port}/")
    assert [headers["Host"] for _, headers in server.requests] == [f"files.test:{server.server_port}"]


def test_a_proxy_in_the_environment_is_not_used(monkeypatch):
    with web_server() as server, web_server() as proxy:
        monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
        monkeypatch.setenv("no_proxy", "")
        with guarded_client([server.host]) as client:
            client.get(f"http://{server.host}/")
    assert (len(server.requests), len(proxy.requests)) == (1, 0)
