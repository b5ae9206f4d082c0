"""Label Studio's webhook, sent variations of a delivery that a real server made."""

import pytest
from fastapi.testclient import TestClient

from schemas.events import ProjectReopened, RescoreRequested
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.http_server import Reply
from tests.support.jobs import drain
from tests.support.label_studio import tickets
from tests.support.label_studio.stand_in import recorded, standing_in
from tests.support.label_studio.tickets import LABELER
from worker.web.app import create_app

PATH = "/webhooks/label-studio"
SETTING = "LABELSCORE_LABEL_STUDIO_WEBHOOK_SECRET"
SIGNED = {"X-Labelscore-Secret": "shared-secret"}
NAMED = {"reviewer": tickets.REVIEWER}
PROJECT = "label-studio-1"
UNFINISHED = {"finished_task_number": 5, "ground_truth_number": 5, "total_annotations_number": 5}


@pytest.fixture
def server(monkeypatch):
    with standing_in(monkeypatch) as stand_in:
        yield stand_in


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv(SETTING, "shared-secret")
    monkeypatch.setenv("LABELSCORE_API_TOKEN", "which-label-studio-does-not-have")
    with TestClient(create_app(Settings())) as client:
        yield client


@pytest.fixture
def store():
    with Store.open(Settings()) as store:
        yield store


@pytest.fixture
def deliver(client):
    def deliver(query=None, action="ANNOTATION_CREATED", **changes):
        """By default, the reviewer's flagged annotation of the last of six tasks."""
        body = recorded("last-delivery") | {"action": action}
        for key, change in changes.items():
            body[key] = body[key] | change if isinstance(change, dict) else change
        reply = client.post(PATH, params=query, json=body, headers=SIGNED)
        assert reply.is_success, reply.text
        return reply.json()

    return deliver


def stored(client):
    headers = {"Authorization": "Bearer which-label-studio-does-not-have"}
    return client.get("/api/projects/label-studio-1/metrics", headers=headers).json()


@pytest.mark.parametrize("query", [{}, NAMED])
def test_the_last_ground_truth_leads_to_stored_scores(client, deliver, store, query):
    deliver(query | {"trim": True})
    drain(store, Settings())

    result = stored(client)
    assert tickets.correct_by_labeler(result) == tickets.CORRECT
    assert result["run"]["options"]["trim"] is True
    assert result["run"]["options"]["reviewer"] == query.get("reviewer")


@pytest.mark.parametrize(
    ("action", "counters", "jobs"),
    [
        ("ANNOTATION_CREATED", {"ground_truth_number": 2}, 1),
        ("ANNOTATION_CREATED", {"ground_truth_number": 0}, 0),
        ("ANNOTATION_CREATED", {"ground_truth_number": 5, "finished_task_number": 5}, 0),
        ("ANNOTATION_CREATED", {"finished_task_number": 0}, 1),
        ("ANNOTATIONS_CREATED", {}, 1),
        ("PROJECT_UPDATED", {}, 1),
        ("PROJECT_DELETED", {}, 0),
        ("TASKS_CREATED", {"task_number": 7}, 0),
        ("TASKS_DELETED", {}, 1),
        ("TASKS_DELETED", {"task_number": 0, "ground_truth_number": 0}, 0),
    ],
)
def test_the_first_run_waits_until_all_tasks_are_finished_or_have_ground_truth(
    deliver, store, action, counters, jobs
):
    deliver(action=action, project=counters)

    assert store.jobs.count() == jobs


@pytest.mark.parametrize(
    ("finished", "reviewed", "updated_by", "jobs"),
    [(6, 0, 2, 0), (6, 0, 1, 1), (6, 2, 2, 1), (5, 5, 1, 0), (0, 6, 1, 1)],
)
def test_a_named_reviewer_needs_every_task_or_any_of_a_finished_project(
    deliver, server, store, finished, reviewed, updated_by, jobs
):
    for task in server.tasks[reviewed:]:
        task["annotators"] = [2]

    counters = {"finished_task_number": finished, "ground_truth_number": 0}
    deliver(NAMED, project=counters, annotation={"updated_by": updated_by})

    assert store.jobs.count() == jobs


@pytest.mark.parametrize("query", [{}, NAMED])
@pytest.mark.parametrize(
    "action", ["ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED"]
)
def test_later_changes_are_shown_as_coming_and_then_make_one_run(
    client, deliver, server, store, query, action
):
    deliver(query)
    drain(store, Settings())
    # The labeler's annotation of the second task was right in all four labels.
    del server.tasks[1]["annotations"][0]
    server.requests.clear()

    jobs = {deliver(query, action, project=UNFINISHED)["id"] for _ in range(5)}

    status = store.projects.get(PROJECT).status
    assert (len(jobs), server.requests) == (1, [])
    assert status.pending
    assert status.message.startswith("Newer labels")

    store.admin.retry(*jobs)
    drain(store, Settings())

    assert tickets.correct_by_labeler(stored(client))[LABELER] == tickets.CORRECT[LABELER] - 4
    assert (len(store.runs.page(PROJECT)), store.projects.get(PROJECT).status.state) == (2, "done")


def test_a_change_during_the_first_run_makes_another(deliver, store):
    first = deliver()
    store.ledger.claim_next("test")

    assert deliver(action="ANNOTATIONS_DELETED", project=UNFINISHED)["id"] != first["id"]


def test_a_change_keeps_the_options_that_the_project_was_given_since(client, deliver, store):
    deliver()
    event = RescoreRequested(project_id=PROJECT, options={"match": "overlap"})
    store.inbox.accept(event.to_bytes())
    drain(store, Settings())

    store.admin.retry(deliver()["id"])
    drain(store, Settings())

    run = stored(client)["run"]
    assert (len(store.runs.page(PROJECT)), run["options"]["match"]) == (3, "overlap")


def test_a_reopened_project_is_completed_again_when_its_tasks_are_finished(deliver, store):
    deliver()
    store.inbox.accept(ProjectReopened(project_id=PROJECT).to_bytes())
    drain(store, Settings())
    assert deliver(project=UNFINISHED) is None

    store.admin.retry(deliver()["id"])
    drain(store, Settings())

    assert store.projects.get(PROJECT).status.state == "done"


def test_label_studio_is_not_asked_while_some_task_cannot_have_an_annotation(deliver, server):
    deliver(NAMED, project={"total_annotations_number": 5, "finished_task_number": 5})

    assert server.requests == []


def test_a_reviewer_who_cannot_be_found_is_one_dead_job_that_says_so(deliver, store):
    for _ in range(2):
        store.admin.retry(deliver({"reviewer": "reveiwer@example.org"})["id"])
        drain(store, Settings())

    (job,) = store.jobs.page()
    assert job.state == "dead"
    assert "Did you mean 'reviewer@example.org'" in job.error


def test_an_outage_while_asking_about_the_reviewer_does_not_lose_the_run(deliver, server, store):
    server.intercept = lambda _: Reply({}, 503)

    deliver(NAMED)

    assert [job.state for job in store.jobs.page()] == ["queued"]


@pytest.mark.parametrize("query", [{}, NAMED])
def test_a_completion_that_cannot_be_recorded_is_not_acknowledged(
    postgres_url, postgres_server, client, query
):
    def send():
        return client.post(PATH, params=query, json=recorded("last-delivery"), headers=SIGNED)

    postgres_server.stop()
    assert send().status_code == 503

    postgres_server.start()
    assert send().json()["state"] == "queued"


def test_a_mistyped_parameter_is_refused(client, store):
    reply = client.post(f"{PATH}?reviewr=a", json=recorded("last-delivery"), headers=SIGNED)

    assert reply.status_code == 422
    assert "Did you mean 'reviewer'" in reply.json()["detail"]
    assert store.jobs.page() == []


@pytest.mark.parametrize("secret", [None, "", "shared-secre", "shared-secret2", b"\xff"])
def test_a_delivery_without_the_secret_is_refused(client, store, secret):
    headers = {} if secret is None else {"X-Labelscore-Secret": secret}

    assert client.post(PATH, json=recorded("last-delivery"), headers=headers).status_code == 401
    assert store.jobs.page() == []


def test_the_webhook_is_off_until_a_secret_is_set(client, monkeypatch):
    monkeypatch.delenv(SETTING)

    assert client.post(PATH, json=recorded("last-delivery")).status_code == 404


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b'{"action": "ANNOTATION_CREATED"}', "Send payload"),
        (b'{"action": "TASKS_DELETED", "project": {"id": "the-projects-token"}}', "project.id"),
        (b'{"action": "the-projects-token\xff"}', "not a delivery"),
        (b'{"a": ' + b"[" * 100_000, "not a delivery"),
        (b"", "not a delivery"),
    ],
    ids=["no payload", "wrong type", "not UTF-8", "deep", "empty"],
)
def test_a_body_that_cannot_be_used_is_refused_without_being_repeated(client, body, message):
    reply = client.post(PATH, content=body, headers=SIGNED)

    assert reply.status_code == 422
    assert message in reply.text
    assert "the-projects-token" not in reply.text


def test_nothing_of_a_delivery_is_logged_or_stored(deliver, store, home, caplog, capfd):
    caplog.set_level("DEBUG")

    assert deliver()["id"] == store.jobs.page()[0].id

    kept = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"label-studio://1" in kept
    for secret in ("the-projects-token", "shared-secret"):
        assert secret.encode() not in kept
        assert secret not in caplog.text + "".join(capfd.readouterr())
