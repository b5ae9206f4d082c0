"""Faults between Redis and the ledger, and of a worker's own processes."""

import re

import pytest

from tests.faults.cluster import on_postgresql, on_sqlite
from tests.faults.service import processes
from tests.support.known_scores import announcements, completed, push, write_project
from tests.support.waiting import wait_until
from worker.queue import keys


@pytest.fixture
def expected(cluster):
    return write_project(cluster.root / "p.jsonl", {"labeler-1": 3})


def test_intake_killed_after_its_commit_makes_no_second_job_of_an_event_without_id(
    cluster, expected
):
    cluster.start(inject=["gate before ack"])
    cluster.shut("ack")
    push(cluster.redis, completed("p"), completed("p"))
    intake, _ = cluster.held_at("ack")

    intake.kill()
    cluster.settle()

    assert len(cluster.visitors("ack")) > 1
    assert [job.state for job in cluster.store.jobs.page()] == ["done", "done"]
    assert cluster.tally("p") == expected


def test_a_project_stays_deleted_although_its_event_was_not_yet_acknowledged(cluster, expected):
    cluster.start(inject=["gate before ack"])
    cluster.shut("ack")
    push(cluster.redis, completed("p", id="once"))
    intake, _ = cluster.held_at("ack")
    # The other worker's intake would take the turn, and acknowledge the event before the deletion.
    cluster.redis.set(keys.INTAKE_TURN, "nobody")
    cluster.job(1, "done")
    cluster.store.upkeep.delete_project("p")

    intake.kill()
    cluster.redis.delete(keys.INTAKE_TURN)
    cluster.settle()

    assert len(cluster.visitors("ack")) > 1
    assert cluster.store.jobs.page() == []


def test_a_sweeper_killed_as_it_publishes_leaves_the_announcement_to_be_made_again(
    cluster, expected
):
    cluster.start(inject=["gate before settling"])
    cluster.shut("settle")
    push(cluster.redis, completed("p"))
    sweeper, _ = cluster.held_at("settle")

    sweeper.kill()

    wait_until(lambda: len(announcements(cluster.redis)) >= 2)
    first, again, *_ = announcements(cluster.redis)
    assert first == again
    assert (first["scores"]["total"], first["scores"]["correct"]) == expected["labeler-1"]


@on_sqlite
def test_a_job_ends_while_redis_is_down_and_others_follow_when_it_is_back_empty(cluster, expected):
    cluster.start(workers=1, concurrency=1)
    write_project(cluster.root / "held-p.jsonl", {"labeler-1": 3})
    cluster.shut("held-p")
    push(cluster.redis, completed("held-p"), completed("p"))
    wait_until(lambda: cluster.store.jobs.count() == 2 and cluster.visitors("held-p"))
    cluster.redis.flushall()

    with cluster.redis_down():
        cluster.open("held-p")
        cluster.job(1, "done")

    cluster.job(2, "done")
    wait_until(lambda: {each["job_id"] for each in announcements(cluster.redis)} == {1, 2})
    assert not re.search("restarting|DUMP", cluster.workers[0].output())


@on_postgresql
def test_events_wait_in_order_while_the_database_is_down(cluster, expected):
    cluster.start(workers=1)
    [worker] = cluster.workers

    with cluster.database_down():
        push(cluster.redis, *(completed("p", id=f"e{number}") for number in range(5)))
        worker.wait_for_output("taking in events")
    cluster.settle()

    jobs = [(job.event_id, job.state) for job in reversed(cluster.store.jobs.page())]
    assert jobs == [(f"e{number}", "done") for number in range(5)]
    assert "restarting" not in worker.output()


@on_sqlite
def test_a_process_that_dies_is_replaced_and_one_that_cannot_start_ends_the_worker(
    cluster, expected
):
    cluster.start(workers=1, inject=["intake cannot start again"])
    [worker] = cluster.workers

    for role in ("intake", "sweeper", "pool"):
        processes(worker, role)[0].kill()
    push(cluster.redis, completed("p"))
    wait_until(lambda: announcements(cluster.redis))
    assert len(processes(worker, "child")) == 2

    cluster.shut("intake")
    processes(worker, "intake")[0].kill()

    assert worker.wait(60) == 1
    assert "The intake process keeps stopping. Its exit status was 3." in worker.output()
    assert worker.family() == []
