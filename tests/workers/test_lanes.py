import socket

from tests.support.deployments import embedded


def test_a_reference_to_a_silent_server_holds_up_nothing_else(tmp_path, small_world):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with embedded(tmp_path, grants={"default": {"private_hosts": [host]}}, shutdown_seconds=0) as service:
            client = service.client
            stuck = client.submit("/v1/datasets", {"reference": {"kind": "https", "url": f"https://{host}/a.csv"}})
            silent.settimeout(60)
            with silent.accept()[0]:
                client.audit(client.upload_world(small_world))
                assert client.read(stuck)["status"] == "running"
