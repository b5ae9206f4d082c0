"""What hosted Redis and PostgreSQL do that a server of one's own seldom does."""

import httpx

from tests.faults.cluster import on_postgresql, on_sqlite
from tests.support.http_server import make_certificate
from tests.support.known_scores import announcements, completed, push, write_project
from tests.support.servers import free_port
from tests.support.waiting import wait_until


def score_and_announce(cluster, name):
    expected = write_project(cluster.root / f"{name}.jsonl", {"labeler-1": 3})
    push(cluster.redis, completed(name))
    wait_until(
        lambda: name in [each["project_id"] for each in announcements(cluster.redis)],
        what=cluster.workers[0].output,
    )
    assert cluster.tally(name) == expected


@on_sqlite
def test_work_and_announcements_go_on_after_a_redis_failover(cluster):
    cluster.start(workers=1)
    score_and_announce(cluster, "before")

    cluster.fail_over_redis()

    score_and_announce(cluster, "after")
    assert "restarting" not in cluster.workers[0].output()


@on_postgresql
def test_a_running_job_and_the_next_end_although_every_connection_hangs(cluster):
    cluster.start(workers=1, concurrency=1)
    expected = write_project(cluster.root / "held-p.jsonl", {"labeler-1": 3})
    cluster.shut("held-p")
    push(cluster.redis, completed("held-p"))
    cluster.held_at("held-p")

    cluster.hang_connections()
    cluster.open("held-p")

    cluster.job(1, "done")
    assert cluster.tally("held-p") == expected
    score_and_announce(cluster, "after")


@on_sqlite
def test_a_worker_runs_over_tls_with_url_options_as_a_user_of_its_own_keys_only(
    cluster, tmp_path_factory
):
    certificate, port = make_certificate(tmp_path_factory.mktemp("tls")), free_port()
    for name, value in {
        "tls-auth-clients": "no",
        "tls-key-file": str(certificate.with_suffix(".key")),
        "tls-cert-file": str(certificate),
        "tls-port": port,
    }.items():
        cluster.redis.config_set(name, value)
    cluster.redis.execute_command(
        "ACL SETUSER", *["me", "on", ">p@ss", "~labelscore:*", "+@all", "-@dangerous"]
    )
    options = "socket_timeout=10&health_check_interval=30&client_name=scores"
    options += f"&ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={certificate}"

    cluster.start(workers=1, redis_url=f"rediss://me:p%40ss@127.0.0.1:{port}/0?{options}")

    score_and_announce(cluster, "p")
    its_clients = [client for client in cluster.redis.client_list() if client["user"] == "me"]
    assert {client["name"] for client in its_clients} == {"scores"}
    assert [entry for entry in cluster.redis.acl_log() if entry["object"] != "info"] == []


def test_a_full_disk_fails_the_health_check_until_there_is_room(cluster, labelscore):
    port = free_port()
    server = labelscore.start("serve", "--port", port)
    server.wait_for_output(str(port))
    with httpx.Client(transport=httpx.HTTPTransport(retries=8), timeout=30) as client:

        def database_check():
            return client.get(f"http://127.0.0.1:{port}/healthz").json()["checks"]["database"]

        wait_until(lambda: database_check() == "ok")
        with cluster.database_disk_full(server):
            wait_until(lambda: database_check() == "failing")
        wait_until(lambda: database_check() == "ok")
