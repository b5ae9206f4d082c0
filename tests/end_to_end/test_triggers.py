"""Events on a real Redis, a real worker, and the commands that a user would type."""

import json
import re

import pytest

from labelscore.limits import EVENT_BYTES
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.known_scores import (
    announcements,
    completed,
    finished,
    push,
    tally,
    write_predictions,
    write_project,
)
from tests.support.waiting import wait_until


@pytest.fixture
def redis(redis_server):
    return redis_server.client


@pytest.fixture
def worker(redis, source_root, labelscore):
    worker = labelscore.start("worker", "--concurrency", 1)
    worker.wait_for_output("labelscore is ready")
    return worker


def ended(count):
    """The jobs, oldest first, once there are that many and none is under way."""

    def jobs():
        found = store.jobs.page()[::-1]
        under_way = any(job.state in ("queued", "running") for job in found)
        return found if len(found) >= count and not under_way else None

    with Store.open(Settings()) as store:
        return wait_until(jobs, what=store.jobs.page)


def test_a_project_is_scored_on_completion_and_again_as_agents_finish(
    database_url, worker, redis, source_root, labelscore
):
    person = write_project(source_root / "p.jsonl", {"labeler-1": 3})
    early = write_predictions(source_root / "early.jsonl", "early", 1)
    late = write_predictions(source_root / "late.jsonl", "late", 6)

    push(redis, finished("p", "early", "early.jsonl"))
    assert [job.state for job in ended(1)] == ["waiting"]
    assert "complet" in labelscore("show", "p", status=1).stderr

    push(redis, completed("p", id="completion"))
    ended(2)
    first = labelscore.json("show", "p")
    assert tally(first) == person | early

    push(redis, completed("p", id="completion"), finished("p", "late", "late.jsonl"))
    assert [job.state for job in ended(3)] == ["done"] * 3
    assert tally(labelscore.json("show", "p")) == person | early | late
    assert labelscore.json("show", "p", "--run", first["run"]["id"]) == first

    wait_until(lambda: len(announcements(redis)) == 2)
    assert [each["scores"]["correct"] for each in announcements(redis)] == [16, 20]


def test_a_dead_job_says_why_and_is_scored_when_an_operator_retries_it(
    worker, redis, source_root, labelscore
):
    push(redis, completed("p"))
    [job] = ended(1)
    assert (job.state, job.attempts) == ("dead", 1)
    assert "p.jsonl" in job.error

    expected = write_project(source_root / "p.jsonl", {"labeler-1": 3})
    labelscore("jobs", "retry", job.id)

    assert [job.state for job in ended(1)] == ["done"]
    assert tally(labelscore.json("show", "p")) == expected


def test_any_bytes_become_a_dead_job_that_is_reported_once_and_the_worker_goes_on(
    database_url, worker, redis, source_root
):
    write_project(source_root / "p.jsonl", {"labeler-1": 3})
    bad = [b"", b"hello", b"\xff\x00\xfe", b"[1]", b"[" * 100_000, b"x" * (20 * EVENT_BYTES)]
    bad += [completed("p\0"), completed("p", "../p.jsonl"), {"type": "project.deleted"}]

    push(redis, *bad, completed("p"))

    jobs = ended(len(bad) + 1)
    assert [job.state for job in jobs] == ["dead"] * len(bad) + ["done"]
    assert "limit" in jobs[5].error
    assert worker.stop() == 0
    lines = [json.loads(line) for line in worker.output().splitlines()]
    reported = [(line["job_id"], line["error"]) for line in lines if line["event"] == "job dead"]
    assert sorted(reported) == [(job.id, job.error) for job in jobs[:-1]]
    assert not re.search("restarting|unexpected", worker.output())
