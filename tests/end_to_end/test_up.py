"""`labelscore up`, which needs nothing installed."""

import os
import pty
import signal
import socket
import subprocess

import httpx
import pytest

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.known_scores import announcements, completed, push, tally, write_project
from tests.support.processes import COMMAND, start_up
from tests.support.servers import free_port, missing
from tests.support.waiting import wait_until
from worker.queue.broker import connect, queue_depth
from worker.queue.embedded import find_server


def test_up_scores_and_serves_among_another_applications_files_and_leaves_nothing(
    embedded_broker, labelscore, tmp_path
):
    for module in ("tasks", "worker", "schemas", "celeryconfig"):
        (tmp_path / f"{module}.py").write_text("raise SystemExit('not ours')")
    expected = write_project(tmp_path / "p.jsonl", {"labeler-1": 3})
    port, temporary = free_port(), tmp_path / "temporary"
    temporary.mkdir()
    environment = {"CELERY_CONFIG_MODULE": "celeryconfig", "TMPDIR": temporary}
    up = start_up(labelscore, "--port", port, env=environment)

    result = labelscore.json("notify", "p", "--source", "p.jsonl", "--wait")

    assert tally(result) == expected
    served = httpx.get(f"http://127.0.0.1:{port}/api/projects/p/metrics", trust_env=False)
    assert tally(served.json()) == expected
    assert '"warning"' not in up.output()
    assert up.stop() == 0
    assert up.family() == []
    assert list(temporary.iterdir()) == []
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


def hold_intake(up):
    """Events then stay in the broker."""
    [intake] = [process for process in up.family() if "intake" in process.cmdline()]
    intake.suspend()


def wait_for_jobs(count):
    with Store.open(Settings()) as store, connect(Settings()) as redis:
        wait_until(lambda: not queue_depth(redis).events)
        assert store.jobs.count() == count


def test_events_and_announcements_outlast_a_kill_of_everything(
    embedded_broker, labelscore, tmp_path
):
    write_project(tmp_path / "p.jsonl", {"labeler-1": 3})
    port = free_port()
    up = start_up(labelscore, "--port", port)
    with connect(Settings()) as redis:
        push(redis, completed("p"))
        [announced] = wait_until(lambda: announcements(redis))
        hold_intake(up)
        for number in range(200):
            push(redis, completed(f"pushed-{number}"))
    labelscore("notify", "notified", "--source", "p.jsonl")
    url = f"http://127.0.0.1:{port}/api/events"
    httpx.post(url, json=completed("posted"), trust_env=False, timeout=60).raise_for_status()

    up.kill_all()

    start_up(labelscore, "--no-web")
    wait_for_jobs(203)
    with connect(Settings()) as redis:
        assert announcements(redis)[0] == announced


def test_the_emulators_events_are_not_stranded_when_a_server_is_installed(labelscore, home):
    if not find_server():
        missing("redis-server")
    up = start_up(labelscore, "--no-web", env={"PATH": ""})
    hold_intake(up)
    labelscore("notify", "p", "--agent", "model")
    up.kill_all()

    up = start_up(labelscore, "--no-web")
    wait_for_jobs(1)
    up.stop()

    start_up(labelscore, "--no-web")
    with connect(Settings()) as redis:
        assert redis.config_get("appendfsync") == {"appendfsync": "always"}
    assert list(home.glob("broker/journal*")) == []


@pytest.mark.parametrize(
    ("command", "ready"),
    [
        (["up", "--port", "0", "--concurrency", "1"], b"labelscore is ready"),
        (["worker", "--concurrency", "1"], b"labelscore is ready"),
        (["serve", "--port", "0"], b"Serving on"),
    ],
    ids=["up", "worker", "serve"],
)
def test_closing_the_terminal_stops_a_command_in_good_order(command, ready, request, tmp_path):
    if "worker" in command:
        request.getfixturevalue("redis_server")
    window, terminal = pty.openpty()

    def enter_terminal():
        # The tests themselves may be running under nohup.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        os.login_tty(terminal)

    process = subprocess.Popen([*COMMAND, *command], cwd=tmp_path, preexec_fn=enter_terminal)
    request.addfinalizer(process.kill)
    os.close(terminal)
    with os.fdopen(window, "rb") as screen:
        assert any(ready in line for line in screen)

    assert process.wait(60) == 0


def test_under_nohup_a_hangup_stops_nothing(labelscore, tmp_path):
    write_project(tmp_path / "p.jsonl", {"labeler-1": 3})
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        up = start_up(labelscore, "--no-web")
    finally:
        signal.signal(signal.SIGHUP, previous)

    up.send_signal(signal.SIGHUP)

    labelscore("notify", "p", "--source", "p.jsonl", "--wait")
    assert "stopping" not in up.output()


def test_a_port_in_use_ends_the_whole_with_a_message(labelscore):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        up = labelscore.start("up", "--port", port, "--concurrency", 1)

        assert up.wait(60) == 2

    assert str(port) in up.output().splitlines()[-1]
    assert up.family() == []


def test_a_worker_without_a_broker_says_how_to_get_one(labelscore):
    assert "LABELSCORE_REDIS_URL" in labelscore("worker", status=1).stderr
