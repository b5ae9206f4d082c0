from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from kombu import Connection, Queue
from redis import ConnectionError, OutOfMemoryError, Redis

from labelscore.limits import EVENT_BYTES
from tests.support.servers import free_port
from tests.support.waiting import wait_until
from worker.queue import keys
from worker.queue.broker import queue_depth
from worker.queue.emulator.server import emulating
from worker.queue.transport import Transport


@pytest.fixture
def emulator_url(tmp_path):
    port = free_port()
    with emulating(port, "sesame", tmp_path / "journal.db"):
        yield f"redis://default:sesame@127.0.0.1:{port}/0"


@pytest.fixture(params=["redis", "emulator"])
def redis(request):
    if request.param == "redis":
        return request.getfixturevalue("redis_server").client
    return Redis.from_url(request.getfixturevalue("emulator_url"), protocol=2)


class Reader:
    def __init__(self, redis):
        self.connection = Connection(transport=Transport, transport_options={"redis": redis})
        self._messages = []
        self.connection.Consumer(Queue(keys.EVENTS), on_message=self._messages.append).consume()

    def poll(self):
        with suppress(TimeoutError):
            self.connection.drain_events(timeout=0)
        return self._messages.pop() if self._messages else None

    def next(self):
        return wait_until(self.poll)


def drain(redis):
    reader, events = Reader(redis), []
    while queue_depth(redis).events:
        message = reader.next()
        events += message.body
        message.ack()
    return events


def test_any_bytes_arrive_unchanged_and_in_order(redis):
    events = [b'{"a": 1}', b"", b"\xff\xfe\x00\r\n", "é".encode()]
    events += [b"%d" % number for number in range(250)]
    redis.lpush(keys.EVENTS, *events)

    assert drain(redis) == events


def test_what_is_not_acknowledged_comes_again_as_it_was(redis):
    redis.lpush(keys.EVENTS, "first", "second")
    crashed = Reader(redis).next()
    redis.lpush(keys.EVENTS, "third")

    again = Reader(redis).next()

    assert (again.body, again.delivery_tag) == ([b"first", b"second"], crashed.delivery_tag)
    assert queue_depth(redis).events == 3


def test_identical_deliveries_have_tags_of_their_own_and_a_late_ack_removes_no_other(redis):
    redis.lpush(keys.EVENTS, "same")
    late = Reader(redis).next()
    redis.lpush(keys.EVENTS, "same")
    redis.delete(keys.INTAKE_TURN)
    other = Reader(redis)
    other.next().ack()
    second = other.next()

    late.ack()

    assert second.delivery_tag != late.delivery_tag
    assert other.next().delivery_tag == second.delivery_tag


def test_a_consumer_stands_by_until_the_other_closes(redis):
    first, second = Reader(redis), Reader(redis)
    redis.lpush(keys.EVENTS, "event")
    first.next()
    redis.persist(keys.INTAKE_TURN)
    assert second.poll() is None

    first.connection.close()

    assert second.poll().body == [b"event"]


def test_an_oversized_event_is_cut_just_past_the_limit(redis):
    redis.lpush(keys.EVENTS, b"before", b"x" * (5 * EVENT_BYTES), b"after")

    assert [len(event) for event in drain(redis)] == [6, EVENT_BYTES + 1, 5]


def test_a_full_redis_can_still_be_emptied(redis_server):
    redis = redis_server.client
    redis.lpush(keys.EVENTS, *[b"x" * 100_000] * 20)
    redis.config_set("maxmemory", 1_000_000)
    with pytest.raises(OutOfMemoryError):
        redis.lpush(keys.EVENTS, "one more")

    assert len(drain(redis)) == 20


@pytest.mark.parametrize("password", [None, "guess"])
def test_the_emulator_serves_nobody_without_its_password(emulator_url, password):
    assert Redis.from_url(emulator_url).ping()
    port = urlsplit(emulator_url).port

    with pytest.raises(ConnectionError):
        Redis("127.0.0.1", port, password=password, retry=None).ping()
