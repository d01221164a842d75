import pytest
from standardwebhooks import Webhook

from tests.support.client import problem
from tests.support.processes import wait_until

CSV = b"a,b\n1,2\n"


@pytest.fixture
def webhook(client, receiver):
    created = client.post("/v1/webhooks", json={"url": f"{receiver.url}/hook?token=sesame"}).json()
    yield created
    client.delete(f"/v1/webhooks/{created['id']}")


def last_delivery(client, webhook):
    path = f"/v1/webhooks/{webhook['id']}/deliveries"
    return wait_until(lambda: (delivery := client.read(path)["items"][0])["finished_at"] and delivery)


def test_a_finished_job_is_announced_signed_and_repeated_until_taken(service, client, receiver, webhook):
    receiver.statuses += [500, 302]
    service.new_client().upload(CSV)
    dataset = client.upload(CSV)
    delivery = last_delivery(client, webhook)
    assert (delivery["status"], delivery["job_id"]) == ("succeeded", dataset)
    assert [post.status for post in receiver.posts] == [500, 302, 204]
    for post in receiver.posts:
        event = Webhook(webhook["secret"]).verify(post.body, post.headers)
        assert (event["type"], event["data"]["id"], event["data"]["status"]) == ("job.finished", dataset, "succeeded")
        assert post.headers["webhook-id"] == delivery["id"]


def test_a_delivery_is_given_up_with_its_reason_and_no_secret_is_shown(service, client, receiver, webhook):
    receiver.statuses += [503] * 9
    client.upload(CSV)
    delivery = last_delivery(client, webhook)
    assert (delivery["error"]["code"], len(receiver.posts)) == ("delivery_failed", 3)
    assert "503" in delivery["error"]["detail"]
    shown = str(delivery) + client.get("/v1/webhooks").text + service.api.output()
    assert "sesame" not in shown and webhook["secret"] not in shown


def test_a_private_address_needs_a_grant(service, receiver):
    refusal = service.new_client().post("/v1/webhooks", json={"url": receiver.url})
    assert problem(refusal) == (422, "address_not_allowed")
