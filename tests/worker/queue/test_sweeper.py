import json
import threading
from types import SimpleNamespace

import pytest

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.known_scores import completed
from tests.support.waiting import wait_until
from worker.queue import datasaur_polling, keys
from worker.queue.producer import submit
from worker.queue.sweeper import run_sweeper, send_due

EVENT = json.dumps(completed("p")).encode()


@pytest.fixture
def store():
    with Store.open(Settings()) as store:
        yield store


@pytest.mark.parametrize(("due", "messages"), [(0, 0), (3, 3), (30, 8)])
def test_sweeps_replace_lost_messages_and_never_pile_up_more(redis_server, store, due, messages):
    redis = redis_server.client
    store.inbox.accept_all([(EVENT, None)] * due)

    for _ in range(2):
        for _ in range(5):
            send_due(Settings(), store, redis, most=8)
        assert redis.llen(keys.TASKS) == messages
        redis.delete(keys.TASKS)


def test_an_event_submitted_while_redis_is_down_is_sent_when_it_is_back(redis_server, store):
    submit(Settings(), store, EVENT)
    assert redis_server.client.llen(keys.TASKS) == 1
    redis_server.stop()

    assert submit(Settings(), store, EVENT).state == "queued"

    redis_server.start()
    send_due(Settings(), store, redis_server.client, most=8)
    assert redis_server.client.llen(keys.TASKS) == 2


def test_polling_that_fails_goes_on_and_polling_that_hangs_holds_up_no_sweep(
    redis_server, store, monkeypatch
):
    rounds = []

    def poll(_settings, store):
        rounds.append("round")
        if len(rounds) == 1:
            raise OutageError("Datasaur is down.")
        store.inbox.accept(EVENT)
        threading.Event().wait()

    monkeypatch.setattr(datasaur_polling, "interval_seconds", lambda: 0.01)
    monkeypatch.setattr(datasaur_polling, "poll", poll)
    stop = threading.Event()
    supervisor_link = SimpleNamespace(
        pulse=lambda: None, rest=lambda seconds: not stop.wait(seconds)
    )
    sweeper = threading.Thread(
        target=run_sweeper, args=[Settings(), store, supervisor_link, "w", 1]
    )
    sweeper.start()
    try:
        wait_until(lambda: redis_server.client.llen(keys.TASKS))
    finally:
        stop.set()
        sweeper.join()

    assert len(rounds) == 2
