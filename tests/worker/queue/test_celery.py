import subprocess
import sys

import pytest

from labelscore.errors import InputError, OutageError
from tasks.celery import send_tasks
from tasks.redis_url import client_options, kombu_address
from worker.queue.broker import queue_depth


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_celerys_own_command_loads_the_app_and_hides_the_password(monkeypatch):
    monkeypatch.setenv("LABELSCORE_REDIS_URL", "redis://:sesame@127.0.0.1:1/0")

    report = python("-m", "celery", "-A", "tasks", "report")

    assert "transport:redis" in report
    assert "sesame" not in report


def test_nothing_that_starts_threads_is_loaded_before_the_pool_forks():
    script = "import sys, worker.supervisor.roles, worker.queue.pool; print(*sys.modules)"

    assert not {"polars", "pyarrow"} & set(python("-c", script).split())


def test_tasks_can_be_sent_again_once_redis_is_back(redis_server):
    send_tasks(redis_server.url, 2)
    redis_server.stop()
    with pytest.raises(OutageError):
        send_tasks(redis_server.url, 1)
    redis_server.start()

    send_tasks(redis_server.url, 1)

    assert queue_depth(redis_server.client).tasks == 3


@pytest.mark.parametrize(
    ("url", "for_kombu"),
    [
        ("redis://host?db=3", "redis://host:6379/3"),
        ("redis://me:a%40b%2F@[::1]:7/1?client_name=x\n", "redis://me:a%40b%2F@[::1]:7/1"),
        ("unix:///run/redis.sock?db=2", "redis+socket:///run/redis.sock?virtual_host=2"),
    ],
)
def test_a_redis_url_means_the_same_to_celery(url, for_kombu):
    assert kombu_address(url).url == for_kombu


@pytest.mark.parametrize("query", ["", "?ssl_cert_reqs=required", "?ssl_cert_reqs=CERT_REQUIRED"])
def test_certificates_are_checked_in_either_spelling_and_by_default(query):
    url = f"rediss://host/1{query}"

    assert kombu_address(url).ssl == {"ssl_cert_reqs": "required"}
    assert client_options(url)["ssl_cert_reqs"] == "required"


@pytest.mark.parametrize(
    "url", ["redis://:secret@host?socket_timeot=1", "rediss://:secret@host?ssl_cert_reqs=maybe"]
)
def test_an_unknown_option_is_refused_with_the_known_ones(url):
    with pytest.raises(InputError, match="socket_timeout") as raised:
        client_options(url)
    assert "secret" not in str(raised.value)
