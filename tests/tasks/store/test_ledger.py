from concurrent.futures import ThreadPoolExecutor

import pytest

from labelscore.errors import OutageError
from tasks.jobs import reading
from tasks.store.errors import JobStateError, NotFoundError
from tests.support.desk import predicted, project


def test_each_job_is_claimed_once(desk):
    jobs = [desk.complete("p.json") for _ in range(20)]
    assert desk.store.ledger.count_due(limit=5) == 5

    with ThreadPoolExecutor(4) as pool:
        taken = pool.map(lambda _: [claim.job_id for claim in iter(desk.claim, None)], range(4))

    assert sorted(job_id for some in taken for job_id in some) == jobs
    assert desk.store.ledger.count_due(limit=5) == 0


def test_a_lease_lasts_while_it_is_renewed(desk):
    job_id, ledger = desk.complete("p.json"), desk.store.ledger
    first = desk.claim()
    desk.sql("UPDATE jobs SET leased_until = 1")

    assert ledger.renew(first)
    assert ledger.expire() == []
    assert [attempt.outcome for attempt in desk.job(job_id).history] == [None]

    assert desk.lapse() == [job_id]
    assert not ledger.renew(first)
    second = desk.claim()
    ledger.hand_back(first)
    assert ledger.fail(first, "bad_input", "too late") is None
    assert (second.attempt, desk.job(job_id).state) == (2, "running")


def test_a_job_that_always_kills_its_worker_ends_dead(desk):
    desk.configure(max_attempts=3)
    job_id = desk.complete("p.json")

    while desk.claim():
        desk.lapse()

    job = desk.job(job_id)
    assert (job.state, job.kind, job.attempts) == ("dead", "crashed", 3)
    assert [(each.type, each.kind) for each in desk.store.outbox.take()] == [
        ("evaluation.failed", "crashed")
    ]


def test_handing_back_costs_no_attempt(desk):
    desk.configure(max_attempts=2)
    desk.complete("p.json")
    for _ in range(3):
        desk.store.ledger.hand_back(desk.claim())

    assert desk.store.ledger.fail(desk.claim(), "outage", "down") == "queued"


def test_an_outage_is_retried_after_growing_delays_and_then_dead(desk, monkeypatch):
    def down(*_, **__):
        raise OutageError("The host is down.\0\ud800")

    desk.configure(max_attempts=4, retry_delay_seconds=100)
    job_id = desk.complete(project(ann=3))
    with monkeypatch.context() as patch:
        patch.setattr(reading, "fetch", down)
        for delay in (100, 200, 400):
            assert [ending.state for ending in desk.drain()] == ["queued"]
            job = desk.job(job_id)
            waited = (job.due_at - job.history[-1].finished_at).total_seconds()
            assert 0.74 * delay < waited < 1.26 * delay + 30
            desk.lapse()
        desk.drain()
    job = desk.job(job_id)
    assert (job.state, job.kind) == ("dead", "outage")
    assert {attempt.error for attempt in job.history} == {r"The host is down.\x00\ud800"}

    desk.store.admin.retry(job_id)
    assert desk.store.ledger.fail(desk.claim(), "outage", "down") == "queued"
    desk.store.admin.retry(job_id)
    desk.drain()

    job = desk.job(job_id)
    assert (job.state, job.attempts, job.error) == ("done", 6, None)


def test_only_jobs_that_could_run_again_are_retried(desk):
    admin = desk.store.admin
    done, bad_event = desk.complete(project()), desk.send(type="other")
    ours, theirs = desk.complete("no.json"), desk.complete("no.json", project_id="other")
    desk.drain()

    for refused in (
        lambda: admin.retry(done),
        lambda: admin.retry(bad_event),
        lambda: admin.discard(done),
    ):
        with pytest.raises(JobStateError):
            refused()
    for unknown in (lambda: admin.retry(2**70), lambda: admin.retry_dead("typo")):
        with pytest.raises(NotFoundError):
            unknown()
    assert [job.id for job in admin.retry_dead("p")] == [ours]
    assert [job.id for job in admin.retry_dead()] == [theirs]


def test_a_discarded_agent_is_left_out_until_it_is_retried(desk):
    agent = desk.agent("model", predicted(2))
    desk.drain()
    desk.store.admin.discard(agent)
    desk.complete(project(ann=3))
    desk.drain()
    assert (desk.right(), desk.job(agent).state) == ({"ann": 3}, "discarded")

    desk.store.admin.retry(agent)
    desk.drain()
    assert desk.right() == {"ann": 3, "model": 2}


def test_status_counts_jobs_and_names_the_oldest_due_and_the_live_workers(desk):
    desk.complete(project())
    desk.drain()
    oldest, newest = desk.complete("a.json"), desk.complete("b.json")
    for name in ("gone", "left", "live", "live"):
        desk.store.workers.beat(name, 2)
    desk.store.workers.leave("left")
    desk.sql("UPDATE workers SET live_until = 1 WHERE name = 'gone'")

    status = desk.store.jobs.status()

    assert {state: count for state, count in status.jobs.items() if count} == {
        "queued": 2,
        "done": 1,
    }
    assert (status.due, status.oldest_due_job) == (2, oldest)
    assert [worker.name for worker in status.workers] == ["live"]
    assert [job.id for job in desk.store.jobs.page("queued")] == [newest, oldest]
    assert [job.id for job in desk.store.jobs.page(limit=1, offset=1)] == [oldest]
    assert desk.store.jobs.page(project_id="p\0\ud800", limit=10**30, offset=10**30) == []


def test_an_announcement_is_given_out_again_until_it_is_settled(desk):
    job_id, outbox = desk.complete(project(ann=3), id="e1"), desk.store.outbox
    desk.drain()

    [first] = outbox.take()
    assert (first.type, first.event_id, first.job_id) == ("evaluation.completed", "e1", job_id)
    assert (first.run_id, first.scores.accuracy) == (desk.job(job_id).run_id, 0.75)
    assert outbox.take() == []
    desk.sql("UPDATE outbox SET leased_until = 1")
    assert outbox.take() == [first]
    outbox.settle([first])
    assert desk.rows_in("outbox") == 0
