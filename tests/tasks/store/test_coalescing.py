from concurrent.futures import ThreadPoolExecutor

import pytest

from schemas.events import RescoreRequested
from tests.support.desk import project


@pytest.fixture
def change(desk):
    """Changes the source of a scored project, and gives the job that is to read it."""
    desk.complete(desk.file(project(ann=4), "p.json"))
    desk.drain()

    def write(content):
        desk.file(content, "p.json")
        return desk.store.coalescer.accept(RescoreRequested(project_id="p", reread=True))

    return write


def wait_of(job):
    return (job.due_at - job.created_at).total_seconds()


def test_changes_share_one_job_which_they_do_not_put_off_and_a_restart_keeps(desk, change):
    job_id = change(project(ann=3))
    due_at = desk.job(job_id).due_at

    assert change(project(ann=2)) == job_id
    assert desk.job(job_id).due_at == due_at

    desk.configure()
    assert (desk.status().pending, desk.right()) == (True, {"ann": 4})
    desk.lapse()
    desk.drain()
    assert (desk.status().pending, desk.right()) == (False, {"ann": 2})


def test_changes_that_arrive_at_once_share_one_job(desk, change):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(change, [project(ann=3)] * 8))) == 1


def test_the_wait_grows_to_five_minutes_and_is_gone_after_a_quiet_hour(desk, change):
    waits = []
    for _ in range(9):
        waits.append(wait_of(desk.job(change(project(ann=3)))))
        desk.lapse()
        desk.drain()
    desk.sql("UPDATE jobs SET started_at = started_at - 3601")

    assert 1 < waits[0] < waits[2] < waits[4] < waits[8] <= 301
    assert wait_of(desk.job(change(project(ann=2)))) < waits[0]


def test_a_change_just_after_the_source_was_read_gets_another_job(desk, change):
    change(project(ann=3))
    desk.lapse()

    with desk.just_before_commit(lambda: change(project(ann=1))):
        desk.run()

    assert (desk.status().pending, desk.right()) == (True, {"ann": 3})
    desk.lapse()
    desk.drain()
    assert desk.right() == {"ann": 1}


def test_a_change_is_read_though_an_earlier_job_has_read_the_source_since_the_first(desk, change):
    desk.complete("p.json")
    change(project(ann=3))
    desk.run()

    change(project(ann=1))
    desk.lapse()
    desk.drain()

    assert desk.right() == {"ann": 1}


def test_the_next_change_tries_a_dead_job_again(desk, change):
    job_id = change({"not": "a project"})
    desk.lapse()
    desk.drain()
    assert desk.status().state == "dead"

    assert change(project(ann=2)) == job_id
    desk.lapse()
    desk.drain()

    assert (desk.status().state, desk.right()) == ("done", {"ann": 2})


def test_an_operators_rescore_does_not_wait_out_the_delay(desk, change):
    change(project(ann=2))
    desk.sql("UPDATE jobs SET due_at = due_at + 300 WHERE state = 'queued'")

    rescore = desk.rescore(match="overlap")
    desk.drain()

    assert (desk.job(rescore).state, desk.status().pending) == ("done", True)
    desk.lapse()
    desk.drain()
    assert (desk.store.runs.summary("p").options.match, desk.right()) == ("overlap", {"ann": 2})
