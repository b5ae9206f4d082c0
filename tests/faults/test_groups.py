"""Faults that strike one job in the middle of a group. The others must not pay for it.

As in test_leases.py, the tests say when time has passed. One failure is enough to make a job dead.
"""

import json

import pytest

from tests.faults.audit import Findings, audit
from tests.faults.test_leases import LONG_LEASE, outcomes, wait_for_death
from tests.faults.workload import Project
from tests.support.known_scores import completed, write_project

# The ids of the jobs before the one that is struck, of that one, and of those after it.
BEFORE, STRUCK, AFTER = [1, 2], 3, [4, 5]


def start_group(cluster, struck, *inject, concurrency=2, documents=1):
    """Have one process claim five jobs at once. Gives what must become of their projects."""
    projects = {}
    for wrong, name in enumerate(["a", "b", struck, "d", "e"]):
        size = {"documents": documents if name == struck else 1}
        final = write_project(cluster.root / f"{name}.jsonl", {"labeler-1": wrong}, **size)
        projects[name] = Project(["done"], final)
        cluster.store.inbox.accept(json.dumps(completed(name)).encode())
    cluster.start(
        workers=1,
        concurrency=concurrency,
        inject=["patient groups", *inject],
        lease_seconds=LONG_LEASE,
        max_attempts=1,
        split_bytes=5000,
    )
    return projects


def ended(cluster, job_ids):
    return [outcomes(cluster.job(job_id, "done")) for job_id in job_ids]


def test_a_slow_job_keeps_its_process_and_the_rest_of_its_group_goes_ahead(cluster):
    cluster.shut("held-p")
    projects = start_group(cluster, "held-p")
    cluster.held_at("held-p")
    assert cluster.store.jobs.count("running") == 5

    cluster.shut("the clock")

    assert ended(cluster, BEFORE + AFTER) == [["done"]] * 4
    assert cluster.query("SELECT id FROM jobs WHERE due_at IS NULL AND state = 'running'") == []
    cluster.open("held-p")
    assert ended(cluster, [STRUCK]) == [["done"]]
    assert audit(cluster, projects) == Findings()


@pytest.mark.parametrize("name", ["kills-p", "spins-p"])
def test_a_job_that_ends_its_process_is_found_out_when_it_runs_alone(cluster, name):
    projects = start_group(cluster, name)

    wait_for_death(cluster, name, attempt=1)
    for job_id in [*BEFORE, STRUCK, *AFTER]:
        cluster.run_out_lease(job_id)
    wait_for_death(cluster, name, attempt=2)
    cluster.run_out_lease(STRUCK)

    assert outcomes(cluster.job(STRUCK, "dead")) == ["handed_back", "crashed"]
    assert ended(cluster, BEFORE + AFTER) == [["handed_back", "done"]] * 4
    assert audit(cluster, projects | {name: Project(["dead"])}) == Findings()


@pytest.mark.parametrize(("name", "kind"), [("sleeps-p", "time_limit"), ("breaks-p", "unexpected")])
def test_a_job_that_overruns_or_breaks_fails_alone(cluster, name, kind):
    projects = start_group(cluster, name)

    assert outcomes(cluster.job(STRUCK, "dead")) == [kind]
    assert ended(cluster, BEFORE + AFTER) == [["done"]] * 4
    assert audit(cluster, projects | {name: Project(["dead"])}) == Findings()


def test_sigterm_stores_what_is_ready_and_leaves_no_job_running(cluster):
    cluster.shut("held-p")
    start_group(cluster, "held-p", "five minutes to stop", concurrency=1)
    _, worker = cluster.held_at("held-p")

    worker.terminate()
    worker.wait_for_output("stopping")
    cluster.shut("the clock")

    assert worker.wait(60) == 0
    assert ended(cluster, BEFORE) == [["done"]] * 2
    left = [outcomes(cluster.job(job_id, "queued")) for job_id in [STRUCK, *AFTER]]
    assert left == [["handed_back"], [], []]


def test_a_large_source_is_split_out_of_its_group_and_its_parts_run_alone(cluster):
    projects = start_group(cluster, "large", "small blocks", documents=60)

    assert ended(cluster, [*BEFORE, STRUCK, *AFTER]) == [
        *[["done"]] * 2,
        ["split", "done"],
        *[["done"]] * 2,
    ]
    assert cluster.query("SELECT id FROM jobs WHERE part > 0 AND due_at IS NULL") == []
    assert audit(cluster, projects) == Findings()
