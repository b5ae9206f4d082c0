import math
from contextlib import suppress

import psutil

from schemas.settings import Settings
from tests.support.waiting import wait_until
from worker.supervisor import supervisor


def children(role="worker.supervisor.roles"):
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if role in child.cmdline():
                found.append(child)
    return found


def test_a_process_that_hangs_is_replaced_and_none_is_left_at_the_end(monkeypatch):
    # It would replace this process's logging and exception hooks.
    monkeypatch.setattr(supervisor, "start_monitoring", lambda _: None)

    with supervisor.running(Settings(), concurrency=1) as running:
        started = children()
        [hung] = children("intake")
        hung.suspend()
        monkeypatch.setattr(supervisor, "_MOST_SILENCES", 60)

        wait_until(lambda: not hung.is_running())
        monkeypatch.setattr(supervisor, "_MOST_SILENCES", math.inf)

        started += wait_until(lambda: children("intake"))
        assert running.alive()

    wait_until(lambda: not any(map(is_alive, started)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
