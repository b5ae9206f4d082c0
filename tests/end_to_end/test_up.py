"""`labelscore up`, which needs nothing installed."""

import json
import shutil
import signal
import socket

import httpx
import psutil
import pytest

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.known_scores import completed, push, tally, write_project
from tests.support.servers import free_port, missing
from tests.support.waiting import wait_until
from worker.queue.broker import connect


@pytest.fixture(params=["redis-server", "emulator"])
def broker(request, monkeypatch):
    if request.param == "emulator":
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("redis-server"):
        missing("redis-server")
    return request.param


def start_up(labelscore, *arguments, **options):
    up = labelscore.start("up", "--concurrency", 1, *arguments, **options)
    up.wait_for_output("labelscore is ready")
    return up


def test_up_scores_and_serves_among_another_applications_files_and_leaves_nothing(
    broker, labelscore, tmp_path
):
    for module in ("tasks", "worker", "schemas", "celeryconfig"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('not ours')")
    expected = write_project(tmp_path / "p.jsonl", {"labeler-1": 3})
    port = free_port()
    up = start_up(labelscore, "--port", port, env={"CELERY_CONFIG_MODULE": "celeryconfig"})

    result = labelscore.json("notify", "p", "--source", "p.jsonl", "--wait")

    assert tally(result) == expected
    served = httpx.get(f"http://127.0.0.1:{port}/api/projects/p/metrics", trust_env=False)
    assert tally(served.json()) == expected
    assert ("emulated in memory" in up.output()) == (broker == "emulator")
    assert up.stop() == 0
    assert up.family() == []
    assert "Traceback" not in up.output()


def test_a_home_has_one_up_at_a_time_and_a_killed_one_leaves_nothing_in_the_way(labelscore):
    first = start_up(labelscore, "--no-web")
    assert "already running" in labelscore("up", "--no-web", status=2).stderr
    joined = labelscore.start("worker", "--concurrency", 1)
    joined.wait_for_output("labelscore is ready")

    first.kill()

    wait_until(lambda: not first.family())
    assert joined.wait(60) == 1
    assert "labelscore up" in labelscore("notify", "p", "--agent", "model", status=1).stderr
    start_up(labelscore, "--no-web")


def test_an_event_outlasts_a_kill_of_the_embedded_redis(labelscore, tmp_path):
    if not shutil.which("redis-server"):
        missing("redis-server")
    expected = write_project(tmp_path / "p.jsonl", {"labeler-1": 3})
    up = start_up(labelscore, "--no-web")
    [intake] = [process for process in up.family() if "intake" in process.cmdline()]
    intake.suspend()
    labelscore("notify", "p", "--source", "p.jsonl")

    descendants = psutil.Process(up.pid).children(recursive=True)
    [server] = [process for process in descendants if process.name() == "redis-server"]
    server.kill()
    intake.kill()

    wait_until(lambda: labelscore("show", "p", status=None).returncode == 0)
    assert tally(labelscore.json("show", "p")) == expected


def test_ctrl_c_saves_the_events_that_wait_in_the_emulator(labelscore, monkeypatch):
    monkeypatch.setenv("PATH", "")
    up = start_up(labelscore, "--no-web")
    [intake] = [process for process in up.family() if "intake" in process.cmdline()]
    intake.suspend()
    with connect(Settings()) as redis:
        push(redis, *(completed(f"p{number}") for number in range(500)))

    up.send_signal(signal.SIGINT)
    up.wait_for_output("saving waiting events")
    intake.resume()

    assert up.wait(120) == 0
    with Store.open(Settings()) as store:
        assert store.jobs.count() == 500
    assert "were lost" not in up.output()


def test_a_second_ctrl_c_says_how_many_events_it_lost(labelscore, monkeypatch):
    monkeypatch.setenv("PATH", "")
    up = start_up(labelscore, "--no-web")
    [intake] = [process for process in up.family() if "intake" in process.cmdline()]
    intake.suspend()
    with connect(Settings()) as redis:
        push(redis, *[completed("p")] * 7)

    up.send_signal(signal.SIGINT)
    up.wait_for_output("saving waiting events")
    up.send_signal(signal.SIGINT)

    up.wait(60)
    [line] = [line for line in up.output().splitlines() if "were lost" in line]
    assert json.loads(line)["events"] == 7
    assert up.family() == []


def test_a_port_in_use_ends_the_whole_with_a_message(labelscore):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        up = labelscore.start("up", "--port", port, "--concurrency", 1)

        assert up.wait(60) == 2

    assert str(port) in up.output().splitlines()[-1]
    assert up.family() == []


def test_a_worker_without_a_broker_says_how_to_get_one(labelscore):
    assert "LABELSCORE_REDIS_URL" in labelscore("worker", status=1).stderr
