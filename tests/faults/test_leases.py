"""Faults that strike a job at a chosen moment.

No lease or time limit here runs out by itself. The tests say when time has passed, so that the
machine's speed decides nothing. In the chaos runs, the real clock does.
"""

import time

import psutil
import pytest

from tests.faults.audit import Findings, audit
from tests.faults.workload import Project
from tests.support.known_scores import completed, push, write_project
from tests.support.waiting import wait_until

LONG_LEASE = 600


def send(cluster, name, **size):
    expected = write_project(cluster.root / f"{name}.jsonl", {"labeler-1": 3}, **size)
    push(cluster.redis, completed(name, id=name))
    return expected


def outcomes(job):
    return [attempt.outcome for attempt in job.history]


def test_a_lease_is_renewed_while_its_worker_lives_and_passes_on_once_it_runs_out(cluster):
    cluster.start(lease_seconds=LONG_LEASE, inject=["constant renewals"])
    cluster.shut("held-p")
    expected = send(cluster, "held-p")
    _, worker = cluster.held_at("held-p")
    for _ in range(3):
        before = lease_end(cluster)
        wait_until(lambda before=before: lease_end(cluster) > before, what="a renewal")
    assert outcomes(cluster.store.jobs.get(1)) == [None]

    worker.kill_all()
    assert lease_end(cluster) <= time.time() + LONG_LEASE
    cluster.run_out_lease(1)

    assert outcomes(cluster.job(1, "done")) == ["crashed", "done"]
    assert cluster.tally("held-p") == expected


def lease_end(cluster):
    [(seconds,)] = cluster.query("SELECT leased_until FROM jobs")
    return seconds


@pytest.mark.parametrize(
    ("sabotage", "findings"),
    [
        pytest.param([], Findings(), id="as-shipped"),
        # So that the suite is known to be able to fail.
        pytest.param(["no attempt check"], Findings(half_written=["held-p"]), id="sabotaged"),
    ],
)
def test_only_the_attempt_check_stops_a_worker_that_wakes_late(cluster, sabotage, findings):
    cluster.start(lease_seconds=LONG_LEASE, inject=["gate before a new attempt", *sabotage])
    cluster.shut("held-p")
    cluster.shut("new attempt")
    expected = send(cluster, "held-p")
    _, late = cluster.held_at("held-p")

    with cluster.paused(late):
        cluster.run_out_lease(1)
        _, successor = cluster.held_at("new attempt")
        cluster.open("held-p")
    wait_until(lambda: _has_ended_an_attempt(late))
    cluster.open("new attempt")
    wait_until(lambda: _has_ended_an_attempt(successor))

    assert audit(cluster, {"held-p": Project(["done"], expected)}) == findings


def _has_ended_an_attempt(worker):
    return any(words in worker.output() for words in ("lease lost", "attempt ended", "unexpected"))


def test_jobs_that_kill_overrun_or_break_are_dead_in_the_end_and_harm_no_other(cluster):
    cluster.start(max_attempts=2, lease_seconds=LONG_LEASE)

    for name in ("kills-p", "spins-p", "sleeps-p", "breaks-p"):
        send(cluster, name)
    sound = {f"p{number}": send(cluster, f"p{number}") for number in range(8)}
    for attempt in (1, 2):
        for job_id, name in enumerate(["kills-p", "spins-p"], 1):
            wait_for_death(cluster, name, attempt)
            cluster.run_out_lease(job_id)
    cluster.settle()

    dead = {job.project_id: (job.kind, job.attempts) for job in cluster.store.jobs.page("dead")}
    assert dead == {
        "kills-p": ("crashed", 2),
        "sleeps-p": ("time_limit", 2),
        "spins-p": ("crashed", 2),
        "breaks-p": ("unexpected", 2),
    }
    assert {name: cluster.tally(name) for name in sound} == sound
    # Every process of both pools is free again.
    gates = [f"held-{number}" for number in range(4)]
    for gate in gates:
        cluster.shut(gate)
        send(cluster, gate)
    wait_until(lambda: all(map(cluster.visitors, gates)))


def wait_for_death(cluster, gate, attempt):
    wait_until(lambda: len(cluster.visitors(gate)) == attempt, what=f"attempt {attempt} at {gate}")
    wait_until(lambda: not psutil.pid_exists(cluster.visitors(gate)[-1]), what=f"the end of {gate}")


def test_sigterm_lets_a_short_job_end_and_hands_a_long_one_back(cluster):
    cluster.start(
        workers=1, lease_seconds=LONG_LEASE, max_attempts=1, inject=["five minutes to stop"]
    )
    [worker] = cluster.workers
    for name in ("held-short", "held-long"):
        cluster.shut(name)
        expected = send(cluster, name)
        cluster.held_at(name)

    worker.terminate()
    worker.wait_for_output("stopping")
    cluster.open("held-short")
    cluster.job(1, "done")
    cluster.shut("the clock")

    assert worker.wait(60) == 0
    assert worker.family() == []
    assert outcomes(cluster.store.jobs.get(1)) == ["done"]
    assert cluster.store.workers.live() == []
    cluster.replace(worker)
    assert outcomes(cluster.job(2, "done")) == ["handed_back", "done"]
    assert cluster.tally("held-long") == expected


def test_a_killed_worker_repeats_only_its_part_of_a_split_project(cluster):
    cluster.start(
        concurrency=1,
        inject=["small blocks", "gate before a part ends"],
        split_bytes=4000,
        lease_seconds=LONG_LEASE,
    )
    cluster.shut("job-4")
    expected = send(cluster, "large", documents=100)
    _, worker = cluster.held_at("job-4")
    parts = [part.id for part in cluster.job(1, "running").parts]

    worker.kill_all()
    cluster.run_out_lease(4)

    assert outcomes(cluster.job(1, "done")) == ["split", "done"]
    assert len(parts) >= 4
    repeated = [part for part in parts if len(cluster.visitors(f"job-{part}")) != 1]
    assert repeated == [4]
    assert audit(cluster, {"large": Project(["done"], expected)}) == Findings()
