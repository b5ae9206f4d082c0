from types import SimpleNamespace

import pytest
from redis import Redis

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from tests.support.servers import RedisServer, free_port
from tests.support.waiting import wait_until
from worker.supervisor import preflight


def test_a_redis_that_may_lose_events_is_warned_of(redis_server, monkeypatch):
    warnings = []
    monkeypatch.setattr(preflight, "log", SimpleNamespace(warning=warnings.append))
    preflight.wait_for_services(Settings())
    assert warnings == []
    redis_server.client.config_set("appendonly", "no")
    redis_server.client.config_set("maxmemory-policy", "allkeys-lru")

    preflight.wait_for_services(Settings())

    assert [warning.split("`")[1] for warning in warnings] == [
        "appendonly yes",
        "maxmemory-policy noeviction",
    ]


def test_a_redis_that_is_too_old_is_refused(redis_server, monkeypatch):
    monkeypatch.setattr(Redis, "info", lambda _: {"redis_version": "6.0.16"})

    with pytest.raises(InputError, match="or newer"):
        preflight.wait_for_services(Settings())


@pytest.mark.parametrize("rules", ["~other:* +@all", "~* +@all -@scripting", "~* +@all -xadd"])
def test_a_user_who_could_not_do_the_work_is_refused_with_the_rules_to_give(redis_server, rules):
    redis_server.client.execute_command("ACL SETUSER", "me", "on", ">sesame", *rules.split())

    with pytest.raises(InputError, match=r"~labelscore:\* "):
        preflight.wait_for_services(
            Settings(redis_url=redis_server.url.replace("//", "//me:sesame@"))
        )

    assert redis_server.client.keys() == []


@pytest.mark.parametrize("info", ["+info", "-info"])
def test_cluster_mode_is_refused_even_where_info_is_not_allowed(tmp_path, info):
    server = RedisServer(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    server.start()
    try:
        server.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_until(lambda: b"cluster_state:ok" in server.client.execute_command("CLUSTER", "INFO"))
        server.client.execute_command("ACL SETUSER", "default", info)

        with pytest.raises(InputError, match="cluster mode"):
            preflight.wait_for_services(Settings(redis_url=server.url))
    finally:
        server.stop()


def test_a_full_redis_is_not_refused_since_a_worker_can_empty_it(redis_server):
    redis_server.client.config_set("maxmemory", 1)

    preflight.wait_for_services(Settings())

    assert redis_server.client.keys() == []


def test_a_redis_that_never_answers_is_given_up_on(redis_server, monkeypatch):
    monkeypatch.setattr(preflight, "_PATIENCE_SECONDS", 0.1)
    redis_server.stop()

    with pytest.raises(OutageError, match="Redis is unavailable"):
        preflight.wait_for_services(Settings())


def test_a_source_root_that_is_not_there_is_refused_before_it_kills_every_job(tmp_path):
    with pytest.raises(InputError, match="LABELSCORE_SOURCE_ROOT"):
        preflight.wait_for_services(Settings(source_root=tmp_path / "not-mounted"))
