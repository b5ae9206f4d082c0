"""Kills of `labelscore up` on a machine without `redis-server`, while events keep coming."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from random import Random

import pytest
from redis import RedisError

from labelscore.errors import OutageError
from tests.faults.audit import Findings, audit, committed_together, summary, unannounced
from tests.faults.service import processes
from tests.faults.workload import Workload
from tests.support.known_scores import push
from tests.support.waiting import wait_until
from worker.queue.broker import queue_depth


@pytest.mark.parametrize(
    ("size", "rounds"),
    [
        pytest.param(200, 1, id="short-embedded"),
        pytest.param(7000, 4, id="embedded", marks=pytest.mark.on_demand),
    ],
)
def test_every_event_that_the_emulator_confirmed_ends_as_one_result_or_one_dead_job(
    up, size, rounds, request, capsys, monkeypatch
):
    monkeypatch.setenv("PATH", "")
    random = Random(size)
    workload = Workload(up.root, random, size)
    # With a backlog, intake is frozen beforehand, so that the kill finds events only in the broker.
    schedule = [
        ("kill everything, with a backlog", up.kill_everything),
        ("kill everything", up.kill_everything),
        ("kill the supervisor", up.kill_supervisor),
        ("close the terminal", up.close_terminal),
        *((f"kill {role}", partial(up.kill_role, role)) for role in ("broker", "intake", "child")),
    ] * rounds
    random.shuffle(schedule)
    up.start("--no-web", inject=["small blocks"], split_bytes=5000)

    started, events, in_broker = time.monotonic(), workload.events, 0
    for number, (name, strike) in enumerate(schedule):
        first, last = (len(events) * each // len(schedule) for each in (number, number + 1))
        if "backlog" in name:
            wait_until(lambda: processes(up.process, "intake"))[0].suspend()
        # A push that a fault cuts short is sent again, which is safe only for an event with an id.
        during = [event for event in events[(first + last) // 2 : last] if has_id(event)]
        before = events[first : (first + last) // 2]
        before += [event for event in events[(first + last) // 2 : last] if not has_id(event)]
        with up.redis as redis, ThreadPoolExecutor(1) as sender:
            for event in before:
                push(redis, event)
            in_broker += queue_depth(redis).events
            sending = sender.submit(send_until_confirmed, up, during)
            time.sleep(random.uniform(0, 0.2))
            print(f"{time.monotonic() - started:.1f} s: {name}")
            strike()
            up.start_again()
            sending.result()
    # What has not ended by then, the audit finds stuck.
    with suppress(AssertionError):
        up.settle(timeout=200 * rounds)

    findings = audit(up, workload.projects)
    with capsys.disabled():
        print(
            f"\n{request.node.callspec.id}: {size:,} events and {workload.repeats:,} repeats; "
            f"{len(schedule)} faults, with {in_broker:,} events in the broker just before them; "
            f"{summary(up, findings)}; {time.monotonic() - started:.0f} s"
        )
    assert findings == Findings()
    assert in_broker > 0
    wait_until(lambda: not unannounced(up), what=lambda: unannounced(up))
    assert committed_together(up) > 0
    assert up.process.poll() is None


def has_id(event):
    return isinstance(event, dict) and "id" in event


def send_until_confirmed(up, events):
    """Each is pushed on a connection of its own, as `notify` or `redis-cli` would."""

    def is_confirmed(event):
        with suppress(OutageError, RedisError), up.redis as redis:
            push(redis, event)
            return True

    for event in events:
        wait_until(partial(is_confirmed, event), timeout=180, what="the broker")
