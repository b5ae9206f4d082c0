"""A real Label Studio's own webhook, through a real server and worker, to stored scores."""

import os
from pathlib import Path

import pytest

from tests.support.label_studio import real, tickets
from tests.support.label_studio.tickets import CORRECT, LABELER, REVIEWER, TOTAL
from tests.support.servers import free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.on_demand

SECRET = "shared-with-label-studio"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """Its address and two people. LABEL_STUDIO_ENV names a folder that keeps the installation."""
    environment = os.environ.get("LABEL_STUDIO_ENV") or tmp_path_factory.mktemp("environment")
    program = real.install(Path(environment).resolve())
    with real.running(program, tmp_path_factory.mktemp("data")) as url:
        people = {who: real.Person(url, who) for who in (REVIEWER, LABELER)}
        yield url, people, people[REVIEWER]("POST", "token/")["token"]


@pytest.fixture
def people(studio, monkeypatch):
    url, people, token = studio
    monkeypatch.setenv("LABELSCORE_LABEL_STUDIO_URL", url)
    monkeypatch.setenv("LABELSCORE_LABEL_STUDIO_TOKEN", token)
    return people


@pytest.fixture
def webhook(people, labelscore):
    port = free_port()
    secret = {"LABELSCORE_LABEL_STUDIO_WEBHOOK_SECRET": SECRET}
    up = labelscore.start("up", "--port", port, env=secret)
    up.wait_for_output("Serving on", timeout=120)
    yield {
        "url": f"http://127.0.0.1:{port}/webhooks/label-studio",
        "headers": {"X-Labelscore-Secret": SECRET},
    }
    assert SECRET not in up.output()
    assert "task_data_password" not in up.output()


def settled(labelscore, project):
    """The result once every job is done. Label Studio calls its webhook before it answers."""

    def states():
        return {job["state"] for job in labelscore.json("jobs", "list")}

    wait_until(lambda: states() == {"done"}, timeout=400, what=states)
    return labelscore.json("show", f"label-studio-{project}")


def test_late_labels_and_rework_reach_the_scores_without_a_run_each(people, webhook, labelscore):
    reviewer, labeler = people[REVIEWER], people[LABELER]
    project, tasks = tickets.create(reviewer, webhook)
    truths = [tickets.annotate(reviewer, REVIEWER, task, index) for index, task in enumerate(tasks)]

    assert LABELER not in tickets.correct_by_labeler(settled(labelscore, project))

    late = [tickets.annotate(labeler, LABELER, task, index) for index, task in enumerate(tasks)]

    assert tickets.correct_by_labeler(settled(labelscore, project)) == CORRECT
    assert len(labelscore.json("jobs", "list")) < 1 + len(late)

    # The labeler mends their one slip and withdraws four right labels. The reviewer drops a span.
    labeler("PATCH", f"annotations/{late[0]}/", {"result": tickets.result(REVIEWER, 0)})
    labeler("DELETE", f"annotations/{late[1]}/")
    reviewer("PATCH", f"annotations/{truths[5]}/", {"result": tickets.result(REVIEWER, 5)[:-1]})

    reworked = {who: correct - 1 for who, correct in CORRECT.items()} | {LABELER: TOTAL - 4 - 1}
    assert tickets.correct_by_labeler(settled(labelscore, project)) == reworked


@pytest.mark.parametrize("query", ["", f"?reviewer={REVIEWER}"])
def test_a_few_gold_tasks_are_scored_when_every_task_is_finished(
    people, webhook, labelscore, query
):
    project, tasks = tickets.create(people[REVIEWER], webhook | {"url": webhook["url"] + query})
    for index in (0, 1):
        gold = {"result": tickets.result(REVIEWER, index), "ground_truth": not query}
        people[REVIEWER]("POST", f"tasks/{tasks[index]}/annotations/", gold)
    for index, task in enumerate(tasks):
        assert labelscore.json("jobs", "list") == []
        tickets.annotate(people[LABELER], LABELER, task, index)

    # Of the eight labels in the gold tasks, `tickets` gives these as many slips.
    slips = {LABELER: 1, "model-a": 1, "model-b": 2}
    scored = tickets.correct_by_labeler(settled(labelscore, project))
    assert scored == {who: 8 - count for who, count in slips.items()}


def test_a_legacy_token_works_where_it_is_switched_on(people, labelscore):
    owner = people[REVIEWER]
    project, tasks = tickets.create(owner, webhook=None)
    for index, task in enumerate(tasks):
        tickets.annotate(owner, REVIEWER, task, index)
    legacy = {"LABELSCORE_LABEL_STUDIO_TOKEN": owner("GET", "current-user/token")["token"]}
    source = f"label-studio://{project}"

    assert "switched off" in labelscore("score", source, env=legacy, status=2).stderr

    owner("POST", "jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True})

    scored = tickets.correct_by_labeler(labelscore.json("score", source, env=legacy))
    assert scored == {model: CORRECT[model] for model in ("model-a", "model-b")}
