"""The emulator's journal. A copy of its files, taken after a reply, is what a kill would leave."""

import itertools
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import psutil
import pytest
from redis import ConnectionError, Redis, ResponseError

from labelscore.errors import OutageError
from tests.support.servers import disk_full, free_port, missing
from tests.worker.queue.test_transport import Reader
from worker.queue import keys
from worker.queue.emulator.server import emulating, holds_events


@contextmanager
def emulator(folder, protocol=2):
    folder.mkdir(exist_ok=True)
    port = free_port()
    with emulating(port, "sesame", folder / "journal.db") as check:
        url = f"redis://default:sesame@127.0.0.1:{port}/0"
        with Redis.from_url(url, protocol=protocol, retry=None) as redis:
            redis.check, redis.url = check, url
            yield redis


@pytest.fixture
def redis(tmp_path):
    with emulator(tmp_path / "broker") as redis:
        yield redis


@pytest.fixture
def after_a_kill(tmp_path):
    copies = (tmp_path / f"copy-{number}" for number in itertools.count())
    return lambda: emulator(shutil.copytree(tmp_path / "broker", next(copies)))


def contents(redis):
    lists = [redis.lrange(key, 0, -1) for key in (keys.EVENTS, keys.PROCESSING)]
    return lists, redis.hgetall(keys.DELIVERY), redis.xrange(keys.RESULTS)


def on_disk(tmp_path):
    return b"".join(file.read_bytes() for file in (tmp_path / "broker").iterdir())


@pytest.mark.parametrize("protocol", [2, 3])
@pytest.mark.parametrize(
    "commands",
    [
        ["LPUSH {events} a b"],
        ["rpush {events} a", "LPUSHX {events} b", "LINSERT {events} BEFORE a c"],
        ["MULTI", "LPUSH {events} a", "LPUSH {events} b", "EXEC"],
        ["EVAL redis.call('LPUSH',KEYS[1],'a') 1 {events}"],
        ["LPUSH mine a b", "LMOVE mine {events} RIGHT LEFT"],
        ["LPUSH mine a b", "RENAME mine {events}"],
        ["LPUSH {events} a", "FLUSHALL", "LPUSH {events} b"],
        ["LPUSH {events} a", "SELECT 1", "LPUSH {events} b", "SELECT 0"],
    ],
    ids=lambda commands: commands[-1].split()[0],
)
def test_events_are_on_disk_however_they_were_pushed(tmp_path, after_a_kill, commands, protocol):
    with emulator(tmp_path / "broker", protocol) as redis:
        for command in commands:
            redis.execute_command(*command.format(events=keys.EVENTS).split())
        waiting = redis.lrange(keys.EVENTS, 0, -1)

        with after_a_kill() as restarted:
            assert restarted.lrange(keys.EVENTS, 0, -1) == waiting != []


def test_redis_cli_can_push(redis, after_a_kill):
    program = shutil.which("redis-cli") or missing("redis-cli")

    subprocess.run([program, "-u", redis.url, "LPUSH", keys.EVENTS, "event"], check=True)

    with after_a_kill() as restarted:
        assert restarted.lrange(keys.EVENTS, 0, -1) == [b"event"]


def test_a_kill_at_any_step_leaves_the_events_their_delivery_and_the_results(redis, after_a_kill):
    random, reader = Random(0), Reader(redis)

    def take_and_acknowledge():
        if message := reader.poll():
            message.ack()

    def erase_a_result():
        for entry_id, _ in redis.xrange(keys.RESULTS, count=1):
            redis.xdel(keys.RESULTS, entry_id)

    def push():
        redis.lpush(keys.EVENTS, *(random.randbytes(size) for size in (0, 9, 9)))

    def announce():
        redis.xadd(keys.RESULTS, {"event": random.random(), "*": "*"}, maxlen=1000)

    steps = [push, announce] * 10
    steps += [reader.poll, take_and_acknowledge, erase_a_result, redis.bgrewriteaof] * 4
    random.shuffle(steps)
    for step in steps:
        step()
        with after_a_kill() as restarted:
            assert contents(restarted) == contents(redis), step


def test_intake_waits_on_an_empty_list_and_the_event_that_wakes_it_is_kept(redis, after_a_kill):
    with ThreadPoolExecutor() as threads:
        moved = threads.submit(redis.blmove, keys.EVENTS, keys.PROCESSING, 0, "RIGHT", "LEFT")
        assert redis.blmove("empty", "other", 0.25, "RIGHT", "LEFT") is None
        redis.lpush(keys.EVENTS, "event")
        assert moved.result() == b"event"

    with after_a_kill() as restarted:
        assert contents(restarted)[0] == [[], [b"event"]]


def test_a_rewrite_leaves_no_trace_of_what_is_gone(redis, tmp_path):
    redis.lpush(keys.EVENTS, "a past event" * 1000, "a waiting event")
    redis.rpop(keys.EVENTS)
    redis.xdel(keys.RESULTS, redis.xadd(keys.RESULTS, {"event": "a past result"}))
    assert b"a past event" in on_disk(tmp_path)

    redis.bgrewriteaof()

    assert b"a past" not in on_disk(tmp_path)
    assert b"a waiting event" in on_disk(tmp_path)


def test_the_files_do_not_grow_with_the_events_that_have_passed(redis, tmp_path):
    for _ in range(100):
        redis.lpush(keys.EVENTS, bytes(200_000))
        redis.rpop(keys.EVENTS)

    assert len(on_disk(tmp_path)) < 4_000_000


def test_an_event_that_cannot_be_written_is_not_confirmed(tmp_path):
    with emulator(tmp_path) as redis:
        redis.lpush(keys.EVENTS, "confirmed")
        with disk_full(lambda: [psutil.Process()]), pytest.raises(ConnectionError):
            redis.lpush(keys.EVENTS, "refused")

        with pytest.raises(ConnectionError):
            redis.lrange(keys.EVENTS, 0, -1)
        with pytest.raises(OutageError, match=r"journal\.db"):
            redis.check()

    assert holds_events(tmp_path / "journal.db")
    with emulator(tmp_path) as restarted:
        assert restarted.lrange(keys.EVENTS, 0, -1) == [b"confirmed"]


def test_a_refused_command_is_an_error_and_the_connection_goes_on(redis):
    redis.set("word", "a")

    with pytest.raises(ResponseError, match="WRONGTYPE"):
        redis.lpush("word", "b")
    assert redis.get("word") == b"a"
