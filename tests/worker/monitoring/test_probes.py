import signal
import socket

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from labelscore.errors import InputError
from schemas.events import ProjectCompleted
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.jobs import drain
from tests.support.servers import free_port
from tests.support.waiting import wait_until
from worker import samples
from worker.demo import files
from worker.monitoring.probes import Probes
from worker.monitoring.reader import StatusReader
from worker.monitoring.server import serve_probes

EVENT = ProjectCompleted(project_id="news", source=samples.NEWS).to_bytes()


def samples(probes):
    """Each value under its name without the prefix, and its label if it has one."""
    return {
        " ".join([sample.name.removeprefix("labelscore_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(probes.metrics().decode())
        for sample in family.samples
    }


def test_metrics_tell_what_is_in_redis_and_the_ledger(database_url, redis_server, source_root):
    files.save(source_root)
    settings = Settings()
    with Store.open(settings) as store:
        store.inbox.accept(EVENT)
        drain(store, settings)
        for body in (EVENT, EVENT, b"not an event"):
            store.inbox.accept(body)
        store.outbox.take(receivers=["webhook"])
        store.deliveries.fail(store.deliveries.take("webhook").id, "It answered 500.")
        store.workers.beat("a", 2)
        store.workers.beat("b", 3)
    redis_server.client.lpush("labelscore:events", *[EVENT] * 4)

    found = samples(Probes(settings))

    assert found.pop("oldest_job_age_seconds") > 0
    for stage in ("fetch", "count", "score", "store"):
        assert found.pop(f"stage_seconds_total {stage}") > 0
    assert found == {
        "up database": 1,
        "up redis": 1,
        "queue_depth events": 4,
        "queue_depth jobs": 2,
        "queue_depth tasks": 0,
        "jobs waiting": 0,
        "jobs queued": 2,
        "jobs running": 0,
        "jobs done": 1,
        "jobs dead": 1,
        "jobs discarded": 0,
        "workers": 2,
        "worker_slots": 5,
        "attempts_total": 1,
        "failed_deliveries": 1,
    }


def test_health_needs_a_worker_only_when_there_is_work(redis_server):
    probes = Probes(Settings())
    with Store.open(Settings()) as store:
        assert probes.health().status_code == 200

        redis_server.client.lpush("labelscore:events", EVENT)
        assert probes.health().checks == {"database": True, "redis": True, "workers": False}

        store.inbox.accept(redis_server.client.rpop("labelscore:events"))
        assert probes.health().status_code == 503

        store.workers.beat("a", 1)
        assert probes.health().status_code == 200


def test_the_status_names_each_part_that_is_down_and_what_can_still_move(redis_server):
    reader = StatusReader(Settings())

    def found():
        status = reader.read()
        return [outage.part for outage in status.outages], status.starts_jobs, status.runs_jobs

    with Store.open(Settings()) as store:
        assert found() == (["workers"], False, False)

        store.workers.beat("a", 1)
        assert found() == ([], True, True)

        redis_server.client.lpush("labelscore:events", EVENT)
        redis_server.client.config_set("maxmemory", 1)
        assert found() == (["redis"], False, True)
        assert reader.read().events_in_redis == 1

        redis_server.stop()
        assert found() == (["redis"], False, True)
        assert reader.read().events_in_redis is None


def test_without_redis_health_fails_and_the_web_server_stays_ready(redis_server):
    Store.open(Settings()).close()
    probes = Probes(Settings())

    redis_server.stop()

    assert probes.health().body == {
        "status": "failing",
        "checks": {"database": "ok", "redis": "failing", "workers": "ok"},
    }
    assert probes.readiness().ok
    found = samples(probes)
    assert (found["up redis"], found["queue_depth jobs"]) == (0, 0)
    assert "queue_depth events" not in found


def test_a_redis_that_hangs_counts_as_down_until_it_answers(redis_server):
    probes = Probes(Settings())
    redis_server.process.send_signal(signal.SIGSTOP)

    assert samples(probes)["up redis"] == 0

    redis_server.process.send_signal(signal.SIGCONT)
    wait_until(lambda: samples(probes)["up redis"] == 1)


def test_in_a_database_outage_a_worker_is_live_but_not_ready(
    postgres_server, postgres_url, redis_server, labelscore
):
    port = free_port()
    worker = labelscore.start("worker", "--concurrency", 1, "--probe-port", port)

    def status(path):
        try:
            return httpx.get(f"http://127.0.0.1:{port}{path}", timeout=30).status_code
        except httpx.ConnectError:
            return None

    wait_until(lambda: status("/readyz") == 200, what=worker.output)

    postgres_server.stop()
    assert (status("/livez"), status("/readyz")) == (200, 503)
    assert samples(Probes(Settings())) == {
        "up database": 0,
        "up redis": 1,
        "queue_depth events": 0,
        "queue_depth tasks": 0,
    }

    postgres_server.start()
    wait_until(lambda: status("/readyz") == 200, what=worker.output)


def test_a_worker_whose_processes_are_gone_is_not_live():
    port = free_port()

    with serve_probes(Settings(), port, alive=lambda: False):
        answer = httpx.get(f"http://127.0.0.1:{port}/livez")
        assert httpx.get(f"http://127.0.0.1:{port}/other").status_code == 404

    assert (answer.status_code, answer.json()["checks"]) == (503, {"processes": "failing"})


def test_a_probe_port_in_use_is_refused_by_name():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = pytest.raises(InputError, match=f"port {port}.*--probe-port")
        with refused, serve_probes(Settings(), port, alive=lambda: True):
            pass
