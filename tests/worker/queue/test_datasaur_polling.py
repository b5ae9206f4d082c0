from datetime import UTC, datetime, timedelta

import pytest

from labelscore.models.results import Filters
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.datasaur_server import TEAM, serving_datasaur
from tests.support.http_server import Reply
from tests.support.jobs import drain
from tests.support.waiting import wait_until
from worker.queue import datasaur_polling


@pytest.fixture
def datasaur(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DATASAUR_TEAM_ID", TEAM)
    with serving_datasaur(tmp_path, monkeypatch) as datasaur:
        yield datasaur


@pytest.fixture
def store():
    with Store.open(Settings()) as store:
        yield store


def poll(store):
    datasaur_polling.poll(Settings(), store)
    drain(store, Settings())


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_polling_is_off_without_a_team():
    assert datasaur_polling.interval_seconds() is None


def test_each_recent_completion_is_scored_once_however_often_it_is_seen(datasaur, store):
    for project, days in {"p1": 0, "old": 8, "p2": 1, "p3": 6, "open": 0}.items():
        datasaur.complete(project, days_ago(days))
    datasaur.projects["open"]["status"] = "IN_REVIEW"

    poll(store)
    poll(store)

    jobs = sorted((job.project_id, job.state) for job in store.jobs.page())
    assert jobs == [("p1", "done"), ("p2", "done"), ("p3", "done")]
    assert store.runs.load("p3").result(Filters()).scores.accuracy == 0.5


def test_completing_a_project_again_makes_a_new_run(datasaur, store):
    datasaur.complete("p1", days_ago(1))
    poll(store)

    datasaur.complete("p1")
    poll(store)

    assert store.runs.count("p1") == 2


def test_a_time_in_milliseconds_is_the_same_completion(datasaur, store):
    written = datasaur.complete("p1")
    poll(store)

    milliseconds = round(datetime.fromisoformat(written).timestamp() * 1000)
    datasaur.projects["p1"]["completedDate"] = str(milliseconds)
    poll(store)

    assert store.jobs.count() == 1


def test_a_worker_polls_by_itself_and_goes_on_after_an_outage(
    datasaur, redis_server, labelscore, store
):
    datasaur.complete("p1")
    datasaur.faults["getProjects"] = [Reply(status=503)]

    labelscore.start("worker", "--concurrency", 1, env={"LABELSCORE_DATASAUR_POLL_SECONDS": 0.2})

    wait_until(lambda: store.jobs.count(state="done") and datasaur.calls.count("getProjects") > 2)
    assert store.jobs.count() == store.runs.count("p1") == 1
