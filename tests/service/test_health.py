import re

from prometheus_client.parser import text_string_to_metric_families

from tests.support.client import id_of


def test_it_is_live_and_ready(client):
    assert client.read("/healthz") == client.read("/readyz") == {"status": "ok"}


def test_metrics_count_failures_and_time_jobs(client):
    code = client.wait(client.submit("/v1/datasets/upload", b"PAR1 cut short"))["error"]["code"]
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {
        (sample.name.removeprefix("decision_audit_"), *sorted(sample.labels.values())): sample.value
        for family in families
        for sample in family.samples
    }
    assert values["jobs_finished_last_hour", *sorted(["dataset", "failed", code])] >= 1
    assert values["job_seconds", "0.5", "audit"] > 0
    assert values["queue_age_seconds", "study"] == 0
    assert values["request_seconds_count", "202", "upload_dataset"] >= 1


def test_the_log_leads_from_a_request_to_its_job(service, client):
    location = client.submit("/v1/datasets/upload", b"a,b\nconfidential,2\n", headers={"X-Request-Id": "dag-run-7"})
    client.succeed(location)
    lines = [line for line in service.log_lines() if line.get("job_id") == id_of(location)]
    assert {line["event"]: line.get("request_id") for line in lines}["job accepted"] == "dag-run-7"
    assert "job started" in {line["event"] for line in lines}
    assert "confidential" not in service.api.output()


def test_the_interactive_page_loads_nothing_from_elsewhere(on_sqlite):
    page = on_sqlite.client.get("/docs").text
    assert "://" not in page
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) >= 2
    assert all(on_sqlite.client.get(asset).status_code == 200 for asset in assets)
