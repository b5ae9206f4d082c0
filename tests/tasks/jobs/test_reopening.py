"""`project.reopened`, in every order with the other events."""

from itertools import permutations

import pytest

from tests.support.desk import predicted, project


def reopen(desk, **more):
    return desk.send(type="project.reopened", **more)


def on(day):
    return f"2020-01-{day:02}T00:00:00Z"


@pytest.fixture
def reopened(desk):
    desk.complete(desk.file(project(ann=3), "p.json"))
    reopen(desk, id="r1")
    desk.drain()


def test_the_scores_stay_and_say_so_until_the_next_completion(desk, reopened):
    status = desk.status()
    assert (status.state, status.reopened, status.pending) == ("reopened", True, False)
    assert "earlier completion" in status.message
    assert (desk.right(), desk.store.runs.count("p")) == ({"ann": 3}, 1)

    desk.complete(project(ann=4))
    assert (desk.status().pending, desk.status().reopened) == (True, True)
    desk.drain()
    reopen(desk, id="r1")

    assert (desk.status().state, desk.status().reopened) == ("done", False)
    assert desk.right() == {"ann": 4}


def test_a_reopening_shows_before_any_worker_has_taken_it(desk):
    desk.complete(project(ann=3))
    desk.drain()
    reopen(desk)

    assert (desk.status().state, desk.status().pending) == ("reopened", True)


@pytest.mark.parametrize(("days", "state"), [((1, 2, 3), "done"), ((1, 3, 2), "reopened")])
def test_the_dates_decide_whatever_the_order_of_arrival(desk, days, state):
    events = [
        {"type": "project.completed", "source": desk.file(project(ann=1))},
        {"type": "project.reopened"},
        {"type": "project.completed", "source": desk.file(project(ann=4))},
    ]
    for number, order in enumerate(permutations(range(3))):
        for index in order:
            desk.send(**events[index], occurred_at=on(days[index]), project_id=f"p{number}")
    assert {result.state for result in desk.drain()} == {"done"}

    found = [(each.status.state, each.run.scores.correct) for each in desk.store.projects.page()]
    assert found == [(state, 4)] * 6


def test_at_one_date_the_later_arrival_decides(desk):
    desk.complete(project(ann=3), occurred_at=on(1))
    reopen(desk, occurred_at=on(1))
    desk.drain()
    assert desk.status().state == "reopened"

    desk.complete(project(ann=3), occurred_at=on(1))
    late = reopen(desk, occurred_at="2019-01-01T00:00:00Z")
    desk.drain()

    assert (desk.status().state, desk.job(late).superseded) == ("done", True)


def test_neither_predictions_nor_a_rescore_nor_a_failed_completion_end_it(desk, reopened):
    job_id = desk.agent("model", predicted(2))
    desk.rescore(match="overlap")
    desk.drain()
    assert (desk.status().state, desk.right()) == ("reopened", {"ann": 3, "model": 2})
    assert "earlier completion" in desk.job(job_id).note

    desk.complete("missing.json")
    desk.drain()

    assert (desk.status().state, desk.status().reopened) == ("dead", True)


def test_an_agent_that_wrote_into_the_source_waits_for_the_next_completion(desk, reopened):
    desk.file(project(ann=0, model=2), "p.json")
    job_id = desk.agent("model")
    desk.drain()
    assert (desk.job(job_id).state, desk.right()) == ("waiting", {"ann": 3})

    desk.complete(desk.file(project(ann=4, model=2), "p.json"))
    desk.drain()

    assert (desk.job(job_id).state, desk.right()) == ("done", {"ann": 4, "model": 2})


def test_a_reopening_dated_in_the_future_does_not_last_until_then(desk):
    reopen(desk, occurred_at="2062-01-01T00:00:00Z")
    job_id = desk.complete(project(ann=3))
    desk.drain()
    assert desk.job(job_id).kind == "future_date"

    desk.store.admin.retry(job_id)
    desk.drain()

    assert desk.status().state == "done"
