"""Seeded faults at random moments, while events keep coming."""

import time
from contextlib import suppress
from random import Random

import pytest

from tests.faults.audit import (
    Findings,
    audit,
    committed_together,
    cut_short_in_groups,
    split_tables,
    summary,
    unannounced,
)
from tests.faults.faults import Faults
from tests.faults.workload import Workload
from tests.support.known_scores import push
from tests.support.waiting import wait_until

SHORT = (400, 1)
# The three long runs together have 21,000 events and 240 faults.
LONG = (7000, 4)


@pytest.mark.parametrize(
    ("database_url", "pooled", "size", "rounds"),
    [
        pytest.param("sqlite", False, *SHORT, id="short-sqlite"),
        pytest.param("postgresql", True, *SHORT, id="short-pgbouncer"),
        pytest.param("sqlite", False, *LONG, id="sqlite", marks=pytest.mark.on_demand),
        pytest.param("postgresql", False, *LONG, id="postgresql", marks=pytest.mark.on_demand),
        pytest.param("postgresql", True, *LONG, id="pgbouncer", marks=pytest.mark.on_demand),
    ],
    indirect=["database_url"],
)
def test_every_event_ends_as_one_result_or_one_dead_job(
    cluster, pooled, size, rounds, request, capsys
):
    random = Random(size + pooled)
    workload = Workload(cluster.root, random, size)
    schedule = [name for name in vars(Faults) if not name.startswith("_")] * rounds
    random.shuffle(schedule)
    faults = Faults(cluster, random, workload.projects)
    if pooled:
        cluster.put_pgbouncer_before_database()
    cluster.start(inject=["small blocks", "gate before a burst's commit"], split_bytes=5000)

    started, events, during_work = time.monotonic(), workload.events, 0
    for number, fault in enumerate(schedule):
        first, last = (len(events) * each // len(schedule) for each in (number, number + 1))
        push(cluster.redis, *events[first:last])
        time.sleep(random.uniform(0, 0.2))
        during_work += cluster.busy()
        print(f"{time.monotonic() - started:.1f} s: {fault}")
        getattr(faults, fault)(random.choice(cluster.workers))
        cluster.wait_until_ready()
    last_fault = time.monotonic()
    # What has not ended by then, the audit finds stuck.
    with suppress(AssertionError):
        cluster.settle(timeout=150 * rounds)
    settled = time.monotonic()

    findings = audit(cluster, workload.projects)
    with capsys.disabled():
        print(
            f"\n{request.node.callspec.id}: {size:,} events and "
            f"{workload.repeats:,} repeats; {len(schedule)} faults, {during_work} during work; "
            f"{summary(cluster, findings)}; "
            f"{settled - started:.0f} s, {settled - last_fault:.0f} s after the last fault"
        )
    assert findings == Findings()
    assert during_work >= len(schedule) / 2
    wait_until(lambda: not unannounced(cluster), what=lambda: unannounced(cluster))
    # Jobs really ran in groups, and faults really struck some of those.
    assert committed_together(cluster) >= size / 10
    assert cut_short_in_groups(cluster) >= 2 * rounds
    assert split_tables(cluster) >= size / 400
    assert [worker.poll() for worker in cluster.workers] == [None, None]
    for worker in cluster.workers:
        # Libraries too keep to the log's format, whatever befalls them.
        assert [line for line in worker.output().splitlines() if not line.startswith("{")] == []
