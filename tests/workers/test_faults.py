"""Faults done to real processes."""

import signal
import socket

import pytest
from celery import Celery

from audit_service.broker import TASK
from audit_service.files.names import ID_PATTERN
from tests.support.client import id_of
from tests.support.fixtures import SMALL_STUDY
from tests.support.processes import is_alive, is_stopped, signal_all, wait_until
from tests.support.s3 import DENIED, SLOW_DOWN

CSV = b"a,b\n1,2\n"


def endings(service, location):
    lines = [line for line in service.log_lines() if line.get("job_id") == id_of(location)]
    return [line["status"] for line in lines if line["event"] == "attempt ended"]


def assert_ends_once_undisturbed(service, location):
    service.client.succeed(location)
    assert service.client.numbers(location) == service.undisturbed
    assert wait_until(lambda: endings(service, location).count("succeeded")) == 1
    only_file = [f"{service.row(location).folder}/model.json"]
    wait_until(lambda: service.stored_files(id_of(location)) == only_file)
    wait_until(lambda: not list(service.folder.glob(f"*/scratch/{id_of(location)}*")))


def test_everything_is_killed_mid_job(either, receiver):
    audit, computation, _ = either.freeze_mid_job(either.request)
    download = either.client.submit("/v1/datasets", {"reference": {"kind": "https", "url": receiver.url}})
    assert receiver.asked.wait(60)
    descendants = [child for worker in either.workers for child in worker.process.children(recursive=True)]
    for program in either.programs:
        program.kill()
    computation.resume()
    wait_until(lambda: not any(map(is_alive, descendants)))
    either.end_leases(audit, download)
    receiver.gate.set()
    either.start()
    assert_ends_once_undisturbed(either, audit)
    assert either.client.succeed(download)["rows"] == 2


def test_one_worker_is_killed_and_the_other_takes_over(cluster):
    audit, computation, worker = cluster.freeze_mid_job(cluster.request)
    worker.kill()
    cluster.end_leases(audit)
    computation.resume()
    cluster.client.succeed(audit)
    worker.start()
    assert_ends_once_undisturbed(cluster, audit)


def test_the_api_is_killed_and_the_job_goes_on(cluster):
    audit, computation, _ = cluster.freeze_mid_job(cluster.request)
    cluster.api.kill()
    computation.resume()
    wait_until(lambda: cluster.row(audit).finished_at)
    cluster.api.start()
    assert_ends_once_undisturbed(cluster, audit)


def test_on_sigterm_a_running_job_may_finish_and_no_other_is_taken(either):
    audit, computation, worker = either.freeze_mid_job(either.request)
    later = either.client.submit("/v1/audits", either.request)
    worker.process.terminate()
    wait_until(lambda: "waiting for running jobs" in worker.output())
    computation.resume()
    assert worker.process.wait(120) == 0
    assert (either.row(audit).status, either.row(audit).attempt) == ("succeeded", 1)
    assert not [line for line in worker.output().splitlines() if "job started" in line and id_of(later) in line]
    worker.start()
    assert_ends_once_undisturbed(either, later)


def test_on_a_second_signal_the_job_is_handed_back_and_no_failure_is_counted(either):
    audit, computation, worker = either.freeze_mid_job(either.request)
    worker.process.terminate()
    wait_until(lambda: "waiting for running jobs" in worker.output())
    assert worker.stop() == 0
    assert not is_alive(computation)
    worker.start()
    assert_ends_once_undisturbed(either, audit)
    assert (endings(either, audit).count("queued"), either.row(audit).failures) == (1, 0)


def test_a_worker_frozen_past_its_lease_writes_nothing_when_it_wakes(cluster):
    audit, computation, worker = cluster.freeze_mid_job(cluster.request)
    worker.process.suspend()
    # Not while it holds the job's row, which would only add the wait for Postgres to throw it out.
    cluster.postgres.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state LIKE 'idle in%'")
    cluster.end_leases(audit)
    computation.resume()
    finished = cluster.client.succeed(audit)
    worker.process.resume()
    wait_until(lambda: "superseded" in endings(cluster, audit))
    assert cluster.client.read(audit) == finished
    assert_ends_once_undisturbed(cluster, audit)


def test_a_message_delivered_again_starts_no_second_attempt(cluster):
    audit, computation, _ = cluster.freeze_mid_job(cluster.request)
    for _ in range(3):
        cluster.runtime.broker.publish([("audits", id_of(audit))])
    computation.resume()
    assert_ends_once_undisturbed(cluster, audit)
    assert cluster.row(audit).attempt == 1


@pytest.mark.parametrize("fault", ["silent", "down"])
def test_jobs_accepted_while_redis_is_away_start_when_it_is_back(cluster, fault):
    cluster.redis.process.suspend() if fault == "silent" else cluster.redis.kill()
    jobs = [cluster.client.submit("/v1/datasets/upload", CSV) for _ in range(2)]
    assert cluster.client.read("/readyz")
    complaints = sum(worker.output().count("jobs not announced") for worker in cluster.workers)
    wait_until(lambda: sum(worker.output().count("jobs not announced") for worker in cluster.workers) > complaints)
    assert [cluster.client.read(job)["status"] for job in jobs] == ["queued"] * 2
    cluster.redis.process.resume() if fault == "silent" else cluster.redis.start()
    for job in jobs:
        cluster.client.succeed(job)


def test_postgres_restarts_mid_job(cluster):
    audit, computation, _ = cluster.freeze_mid_job(cluster.request)
    cluster.postgres.stop(signal.SIGQUIT)
    computation.resume()
    wait_until(lambda: not is_alive(computation))
    cluster.postgres.start()
    wait_until(lambda: cluster.client.get("/readyz").status_code == 200)
    assert_ends_once_undisturbed(cluster, audit)


def test_a_job_that_always_crashes_fails_after_its_attempts(either, receiver):
    job = either.client.submit("/v1/datasets", {"reference": {"kind": "https", "url": receiver.url}})
    for _ in range(3):
        assert receiver.asked.wait(120)
        receiver.asked.clear()
        signal_all([computation for computation, _ in either.computations()], signal.SIGKILL)
    assert either.client.wait(job)["error"]["code"] == "job_crashed"
    assert either.row(job).attempt == 3
    either.client.upload(CSV)


@pytest.mark.parametrize("how", ["cancel", "delete", "kill"])
def test_a_references_query_stops_with_its_job(single, postgres, how):
    def queries():
        return postgres.execute("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    # As on a server too old to notice that its client has gone. Only a killed process depends on that.
    unwatched = "" if how == "kill" else "set_config('client_connection_check_interval', '0', true), "
    reference = {"kind": "sql", "connection": "warehouse", "query": f"SELECT {unwatched}pg_sleep(3600)"}
    job = single.client.submit("/v1/datasets", {"reference": reference})
    (running,) = wait_until(queries)
    if how == "kill":
        signal_all([computation for computation, _ in single.computations()], signal.SIGKILL)
    else:
        single.client.delete(job) if how == "delete" else single.client.post(f"{job}/cancel")
    wait_until(lambda: running not in queries())
    single.client.delete(job)
    wait_until(lambda: not queries())


def test_a_reference_to_a_silent_server_holds_up_nothing_else(single):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        reference = {"kind": "https", "url": f"https://127.0.0.1:{silent.getsockname()[1]}/a.csv"}
        stuck = single.client.submit("/v1/datasets", {"reference": reference})
        silent.settimeout(60)
        with silent.accept()[0]:
            single.client.upload(CSV)
            single.client.audit(single.request)
            assert single.client.read(stuck)["status"] == "running"
            single.client.delete(stuck)


def test_a_cancel_reaches_a_worker_on_another_machine(cluster):
    audit, computation, _ = cluster.freeze_mid_job(cluster.request)
    cluster.client.post(f"{audit}/cancel")
    wait_until(lambda: not is_alive(computation))
    assert (cluster.client.read(audit)["status"], cluster.stored_files(id_of(audit))) == ("cancelled", [])


def test_a_target_list_goes_through_s3_and_deletion_reaches_it(cluster, small_world):
    audit, people = cluster.client.audit(cluster.request), cluster.client.upload(small_world.population)
    assert cluster.client.score(audit, people, candidate="om")["treat"].sum() == 60
    assert cluster.client.read("/readyz")
    cluster.client.delete(f"/v1/datasets/{people}")
    assert cluster.stored_files(people) == []
    assert cluster.settings["storage_options"]["secret"] not in str(cluster.log_lines())


def test_the_parts_of_a_study_go_to_both_workers(cluster):
    body = SMALL_STUDY | {"dataset_id": cluster.request["experimental"]["dataset_id"]}
    body["design"] = body["design"] | {"splits": 2}
    study, splitting, _ = cluster.freeze_mid_job(body, "/v1/studies")
    cluster.freeze_next_computation()
    splitting.resume()
    first_part, _ = cluster.frozen_computation()
    wait_until(lambda: cluster.client.read(study)["progress"]["stage"] == "3 of 4 parts done")
    first_part.resume()
    cluster.client.succeed(study)
    assert all('"job_id": "part_' in worker.output() for worker in cluster.workers)
    assert len(cluster.client.read(f"{study}/result")["selection"]["points"]) == 2


def test_two_workers_fire_each_tick_of_a_schedule_once(cluster, receiver):
    receiver.gate.set()
    source = {"reference": {"kind": "https", "url": receiver.url}}
    body = {
        "cron": "0 0 29 2 *",
        "series": "ticks",
        "audit": {"experimental": source, "columns": cluster.request["columns"]},
    }
    schedule = f"/v1/schedules/{cluster.client.post('/v1/schedules', json=body).json()['id']}"
    for ticks in (1, 2, 3):
        cluster.client.post(f"{schedule}/run")
        wait_until(
            lambda n=ticks: len(cluster.client.read("/v1/audits", series="ticks", status="failed")["items"]) >= n
        )
    assert len(cluster.client.read("/v1/audits", series="ticks")["items"]) == 3
    assert not [line for line in cluster.log_lines() if line["event"].startswith("tick skipped")]


def test_tasks_wait_in_their_lanes_queue_and_celerys_own_tools_show_them(cluster):
    redis, queue = cluster.redis.client(), "decision-audit.audits"
    wait_until(lambda: not redis.llen(queue))
    first, computation, _ = cluster.freeze_mid_job(cluster.request)
    cluster.freeze_next_computation()
    second = cluster.client.submit("/v1/audits", cluster.request)
    wait_until(lambda: sum(is_stopped(process) for process, _ in cluster.computations()) == 2)
    waiting = [cluster.client.submit("/v1/audits", cluster.request) for _ in range(3)]
    cluster.client.upload(CSV)
    assert redis.llen(queue) >= 3

    inspect = Celery(broker=cluster.redis.url, set_as_current=False).control.inspect(timeout=120, limit=2)
    active = [task for tasks in inspect.active().values() for task in tasks if task["args"][0] == "audits"]
    assert [(task["name"], task["delivery_info"]["routing_key"]) for task in active] == [(TASK, queue)] * 2

    redis.delete(queue)
    wait_until(lambda: redis.llen(queue) >= 3)  # they are sent again one by one
    assert redis.llen(queue) == 3
    for job in (*waiting[1:], first, second):
        cluster.client.delete(job)
    cluster.client.succeed(waiting[0])
    wait_until(lambda: not is_alive(computation) and not redis.llen(queue))


def test_a_deletion_that_s3_refuses_is_shown_and_repeated_until_it_works(cluster, s3_server):
    dataset = cluster.client.upload(CSV)
    wait_until(lambda: cluster.metric("deletions_pending") == 0)
    with s3_server.ruled_by(lambda request: (request.method == "DELETE" or "delete" in request.args) and DENIED):
        assert cluster.client.delete(f"/v1/datasets/{dataset}").status_code == 204
        assert cluster.stored_files(dataset) and cluster.metric("deletions_pending") == 1
    wait_until(lambda: cluster.metric("deletions_pending") == 0)
    assert cluster.stored_files(dataset) == []


@pytest.mark.parametrize("method", ["GET", "PUT"])
def test_a_job_waits_out_a_storage_that_says_slow_down(cluster, s3_server, method):
    with s3_server.ruled_by(lambda request: request.method == method and ID_PATTERN.search(request.path) and SLOW_DOWN):
        audit = cluster.client.submit("/v1/audits", cluster.request)
        wait_until(lambda: cluster.row(audit).outages)
    assert_ends_once_undisturbed(cluster, audit)
    assert cluster.row(audit).failures == 0
