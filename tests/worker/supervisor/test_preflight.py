from types import SimpleNamespace

import pytest
from redis import Redis

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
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


def test_a_redis_that_never_answers_is_given_up_on(redis_server, monkeypatch):
    monkeypatch.setattr(preflight, "_PATIENCE_SECONDS", 0.1)
    redis_server.stop()

    with pytest.raises(OutageError, match="Redis is unavailable"):
        preflight.wait_for_services(Settings())


def test_a_source_root_that_is_not_there_is_refused_before_it_kills_every_job(tmp_path):
    with pytest.raises(InputError, match="LABELSCORE_SOURCE_ROOT"):
        preflight.wait_for_services(Settings(source_root=tmp_path / "not-mounted"))
