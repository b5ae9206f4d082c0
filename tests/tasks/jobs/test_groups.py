"""Jobs that are claimed and committed together. ../../faults/test_groups.py has real workers."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from unittest.mock import patch

import pytest
from sqlalchemy import event

from labelscore.errors import OutageError
from tasks.celery import next_group_size
from tasks.jobs import reading
from tasks.jobs.context import AttemptResult
from tasks.jobs.group import JobGroup
from tasks.store import fence, new_runs
from tasks.store.database import Database
from tests.support.desk import predicted, project
from tests.support.jobs import run_jobs
from tests.support.waiting import wait_until

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


def complete(desk, names):
    """In the first project Ann has one answer right, in the second two, and so on."""
    return [
        desk.complete(desk.file(project(ann=right % 5), f"{name}.json"), project_id=name)
        for right, name in enumerate(names, 1)
    ]


def claim(desk, most=64):
    return desk.store.ledger.claim_next("test", most)


def group_of(desk, claims):
    def on_bug(claim, _error):
        return AttemptResult(desk.store.ledger.fail(claim, "unexpected", "A bug."), 0, {})

    return JobGroup(desk.store, desk.settings, claims, on_end=lambda _: None, on_bug=on_bug)


def histories(desk, jobs):
    return [[attempt.outcome for attempt in desk.job(job_id).history] for job_id in jobs]


def right(desk):
    """How many answers each labeler has right, by the score rows of each project's current run."""
    rows = desk.sql(
        "SELECT projects.id, scores.id, correct FROM projects "
        "JOIN scores ON scores.run_id = projects.run_id WHERE scope = 'labeler'"
    )
    return {f"{name}/{labeler}": correct for name, labeler, correct in rows}


@contextmanager
def while_reading(name, action):
    """Let something else happen when this file is first fetched."""
    fetch, pending = reading.fetch, [action]

    def interrupted(address, **options):
        if address == name and pending:
            pending.pop()()
        return fetch(address, **options)

    with patch.object(reading, "fetch", interrupted):
        yield
    assert not pending


def test_each_job_of_a_group_has_its_own_run_labels_and_announcement(desk):
    complete(desk, "b")
    desk.drain()
    desk.store.outbox.settle(desk.store.outbox.take())
    jobs = complete(desk, "cba")
    waiting = desk.agent("model", predicted(2), project_id="d")

    results = run_jobs(desk.store, desk.settings, claim(desk))

    assert [result.state for result in results] == ["done", "done", "done", "waiting"]
    assert histories(desk, [*jobs, waiting]) == [["done"], ["done"], ["done"], ["waiting"]]
    assert right(desk) == {"c/ann": 1, "b/ann": 2, "a/ann": 3}
    told = [(e.job_id, e.run_id, e.run_number, e.scores.correct) for e in desk.store.outbox.take()]
    assert told == [
        (job_id, desk.job(job_id).run_id, number, correct)
        for job_id, number, correct in zip(jobs, [1, 2, 1], [1, 2, 3], strict=True)
    ]
    assert (desk.rows_in("blocks"), desk.store.jobs.stage_totals().attempts) == (4, 5)


def test_a_larger_group_takes_no_more_calls_to_the_database(desk):
    calls, counted = [], []
    event.listen(desk.store._database._engine, "before_execute", lambda *_: calls.append(1))
    for size in (2, 20):
        complete(desk, [f"p{size}-{number}" for number in range(size)])
        calls.clear()
        assert len(run_jobs(desk.store, desk.settings, claim(desk))) == size
        counted.append(len(calls))

    assert counted[0] == counted[1]


def test_text_that_a_database_refuses_is_escaped_for_a_whole_group(desk):
    desk.complete(project(**{"a\0b": 1}), project_id="a")
    desk.complete(project(ann=2), project_id="b")

    desk.drain(most=2)

    assert right(desk) == {r"a/a\x00b": 1, "b/ann": 2}


def test_a_claim_takes_what_is_due_and_waits_for_no_more(desk):
    jobs = complete(desk, "abc")

    assert [one.job_id for one in claim(desk, most=2)] == jobs[:2]
    assert [one.job_id for one in claim(desk)] == jobs[2:]
    assert claim(desk) == []


def test_groups_grow_while_jobs_are_quick_and_slow_jobs_are_taken_one_by_one():
    sizes = [1]
    for _ in range(7):
        sizes.append(next_group_size(sizes[-1], seconds_each=0.001))

    assert sizes == [1, 2, 4, 8, 16, 32, 64, 64]
    assert [next_group_size(64, seconds) for seconds in (0.04, 0.15, 100)] == [5, 1, 1]


def test_a_projects_second_job_is_left_for_a_later_group(desk):
    first, second = desk.complete(project(ann=1)), desk.complete(project(ann=4))
    [other] = complete(desk, "q")

    claims = claim(desk)
    run_jobs(desk.store, desk.settings, claims)
    desk.drain(most=64)

    assert [one.job_id for one in claims] == [first, other]
    assert histories(desk, [first, second]) == [["done"], ["done"]]
    assert (desk.right(), desk.store.runs.count("p")) == ({"ann": 4}, 2)


def test_a_job_that_was_tried_before_runs_alone(desk):
    a, b, c, d = complete(desk, "abcd")
    first, second = desk.claim(), desk.claim()
    desk.store.ledger.hand_back(second)
    desk.store.ledger.put_back([first])

    groups = [[one.job_id for one in claims] for claims in iter(lambda: claim(desk), [])]

    assert groups == [[a, c, d], [b]]


def test_a_group_whose_worker_dies_is_soon_free_and_has_not_failed(desk):
    desk.configure(max_attempts=1, lease_seconds=600)
    jobs = complete(desk, "abc")
    claim(desk)
    assert all(lease < 5 for (lease,) in desk.sql("SELECT leased_until - started_at FROM jobs"))

    assert sorted(desk.lapse()) == jobs
    # The job that kills its worker now does so alone.
    [_culprit] = claim(desk)
    desk.lapse()
    desk.drain(most=64)

    assert histories(desk, jobs) == [["handed_back", "crashed"], *[["handed_back", "done"]] * 2]
    assert desk.job(jobs[0]).state == "dead"


def test_a_job_that_has_been_given_its_own_lease_answers_for_a_crash(desk):
    jobs = complete(desk, "ab")
    desk.store.ledger.renew(claim(desk)[0])

    desk.lapse()

    assert histories(desk, jobs) == [["crashed"], ["handed_back"]]


def test_a_group_that_lost_its_lease_stores_and_puts_back_nothing(desk):
    jobs = complete(desk, "abc")
    late = claim(desk)
    desk.lapse()
    successor = desk.claim()

    results = run_jobs(desk.store, desk.settings, late)
    desk.store.ledger.put_back(late)

    assert [result.state for result in results] == [None] * 3
    assert [desk.rows_in(table) for table in ("runs", "blocks", "outbox")] == [0, 0, 0]
    assert [desk.job(job_id).attempts for job_id in jobs] == [2, 1, 1]
    assert desk.run(successor).state == "done"


def test_a_job_that_is_discarded_or_deleted_leaves_its_group_and_the_rest_commit(desk):
    jobs = complete(desk, "abcd")

    def intervene():
        desk.store.admin.discard(jobs[1])
        desk.store.upkeep.delete_project("c")

    with desk.just_before_commit(intervene):
        run_jobs(desk.store, desk.settings, claim(desk))

    assert right(desk) == {"a/ann": 1, "d/ann": 4}
    assert [desk.rows_in(table) for table in ("runs", "blocks", "projects")] == [2, 2, 3]


def test_a_job_whose_project_changed_works_it_out_again_in_the_same_attempt(desk):
    jobs = complete(desk, "abc")
    claims = claim(desk)
    desk.agent("model", predicted(4), project_id="b")

    with desk.just_before_commit(desk.drain):
        run_jobs(desk.store, desk.settings, claims)

    assert histories(desk, jobs) == [["done"]] * 3
    assert right(desk) == {"a/ann": 1, "b/ann": 2, "b/model": 4, "c/ann": 3}


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (OutageError("Down."), "outage"),
        (MemoryError(), "out_of_memory"),
        (KeyError(), "unexpected"),
    ],
)
def test_a_job_that_fails_as_it_reads_fails_alone(desk, error, kind):
    jobs = complete(desk, "abcd")
    (desk.root / "c.json").unlink()

    def fail():
        raise error

    with while_reading("b.json", fail):
        group_of(desk, claim(desk)).run()

    assert histories(desk, jobs) == [["done"], [kind], ["bad_input"], ["done"]]


def test_a_job_whose_rows_the_database_refuses_fails_alone(desk, monkeypatch):
    jobs, row_of = complete(desk, "abc"), new_runs._run_row
    monkeypatch.setattr(
        new_runs,
        "_run_row",
        lambda new: row_of(new) | ({"header": None} if new[0].id == "b" else {}),
    )

    group_of(desk, claim(desk)).run()

    assert histories(desk, jobs) == [["done"], ["unexpected"], ["done"]]
    assert [desk.rows_in(table) for table in ("runs", "blocks", "outbox")] == [2, 2, 2]


def test_an_outage_at_a_groups_commit_is_no_jobs_failure(desk):
    desk.configure(max_attempts=1)
    jobs = complete(desk, "ab")

    with (
        patch.object(new_runs, "announce", side_effect=OutageError("The disk is full.")),
        pytest.raises(OutageError),
    ):
        desk.drain(most=2)
    desk.lapse()
    desk.drain()

    assert histories(desk, jobs) == [["handed_back", "done"]] * 2
    assert desk.rows_in("runs") == 2


def test_freeing_a_slow_jobs_group_commits_the_ready_and_puts_back_the_rest(desk):
    jobs = complete(desk, "abcde")
    group = group_of(desk, claim(desk))

    def take_long():
        # Another job has changed the project of one that is ready.
        desk.agent("model", predicted(4), project_id="b")
        desk.drain()
        group.free_others()
        assert histories(desk, jobs) == [["done"], ["handed_back"], [None], [], []]
        assert [desk.job(job_id).attempts for job_id in jobs[3:]] == [0, 0]
        desk.drain(most=64)

    with while_reading("c.json", take_long):
        group.run()

    assert histories(desk, jobs) == [["done"], ["handed_back", "done"], *[["done"]] * 3]
    assert len(right(desk)) == 6


@on_postgresql
def test_a_locked_project_holds_up_only_its_own_job(desk):
    jobs = complete(desk, "abc")

    with closing(Database(desk.settings)) as database, ThreadPoolExecutor(1) as pool:
        with database.transaction() as connection:
            fence.lock_project(connection, "b")
            draining = pool.submit(desk.drain, most=3)
            wait_until(lambda: right(desk) == {"a/ann": 1, "c/ann": 3})
        draining.result()

    assert histories(desk, jobs) == [["done"]] * 3


def test_groups_that_meet_the_same_projects_in_any_order_do_not_deadlock(desk):
    desk.configure(lease_seconds=600)
    names, order = [f"p{number}" for number in range(8)], random.Random(5)
    complete(desk, names)
    desk.drain()
    groups = []
    for agent in range(4):
        for name in order.sample(names, len(names)):
            desk.agent(f"model-{agent}", predicted(agent), project_id=name)
        groups.append(claim(desk))

    with ThreadPoolExecutor(4) as pool:
        ended = pool.map(lambda claims: run_jobs(desk.store, desk.settings, claims), groups)
        states = {result.state for results in ended for result in results}
    # On a slow machine, a job may have given up waiting for its turn.
    desk.lapse()
    desk.drain()

    assert [len(claims) for claims in groups] == [8] * 4
    assert states <= {"done", "queued"}
    assert desk.sql("SELECT max(failures) FROM jobs") == [(0,)]
    assert right(desk).items() >= {(f"{p}/model-{n}", n) for p in names for n in range(4)}


def test_workers_that_claim_groups_at_once_get_each_job_once(desk):
    events = (
        {"type": "project.completed", "project_id": f"p{n}", "source": "a"} for n in range(90)
    )
    jobs = desk.store.inbox.accept_all([(json.dumps(one).encode(), None) for one in events])

    def claim_all(_):
        return [one.job_id for claims in iter(lambda: claim(desk, 7), []) for one in claims]

    with ThreadPoolExecutor(4) as pool:
        taken = [job_id for some in pool.map(claim_all, range(4)) for job_id in some]

    assert sorted(taken) == [job.job_id for job in jobs]
