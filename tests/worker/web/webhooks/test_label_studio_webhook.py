"""Label Studio's webhook, sent variations of a delivery that a real server made."""

import pytest
from fastapi.testclient import TestClient

from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.http_server import Reply
from tests.support.jobs import drain
from tests.support.label_studio import tickets
from tests.support.label_studio.stand_in import recorded, standing_in
from worker.web.app import create_app

PATH = "/webhooks/label-studio"
SETTING = "LABELSCORE_LABEL_STUDIO_WEBHOOK_SECRET"
SIGNED = {"X-Labelscore-Secret": "shared-secret"}
NAMED = {"reviewer": tickets.REVIEWER}
BY_LABELER = {"ground_truth": False, "completed_by": 2}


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


def test_a_repeated_delivery_is_one_job_and_a_changed_ground_truth_is_another(deliver, store):
    first, repeated = deliver(), deliver()
    changed = deliver(action="ANNOTATION_UPDATED", annotation={"result": []})

    assert first == repeated != changed
    assert len(store.jobs.page()) == 2


@pytest.mark.parametrize(
    ("delivery", "jobs"),
    [
        ({"project": {"ground_truth_number": 5}}, 0),
        ({"annotation": BY_LABELER}, 0),
        ({"annotation": BY_LABELER, "action": "ANNOTATION_UPDATED"}, 0),
        ({"action": "PROJECT_UPDATED"}, 0),
        ({"action": "TASKS_CREATED", "project": {"task_number": 7}}, 0),
        ({"action": "TASKS_DELETED", "project": {"task_number": 0, "ground_truth_number": 0}}, 0),
        ({"action": "TASKS_DELETED"}, 1),
        ({"action": "ANNOTATIONS_CREATED", "annotation": [{"ground_truth": True}], "task": []}, 1),
        ({"annotation": BY_LABELER, "task": {"overlap": 2}}, 1),
        ({"annotation": BY_LABELER | {"was_cancelled": True}, "task": {"overlap": 2}}, 0),
        (
            {
                "annotation": BY_LABELER,
                "task": {"overlap": 2},
                "project": {"finished_task_number": 5},
            },
            0,
        ),
    ],
)
def test_only_a_delivery_that_completes_the_project_starts_a_run(deliver, store, delivery, jobs):
    deliver(**delivery)

    assert len(store.jobs.page()) == jobs


def test_a_named_reviewer_starts_a_run_only_with_their_own_last_annotation(deliver, server, store):
    unflagged = {"project": {"ground_truth_number": 0}, "annotation": {"ground_truth": False}}
    server.tasks[0]["annotators"] = [2]
    deliver(NAMED, **unflagged)
    server.tasks[0]["annotators"] = [1, 2]
    deliver(NAMED, annotation=BY_LABELER)

    assert store.jobs.page() == []

    deliver(NAMED, **unflagged)

    assert len(store.jobs.page()) == 1


def test_deliveries_that_find_the_same_finished_review_are_one_job(deliver, server, store):
    for id_ in (11, 12):
        deliver(NAMED, annotation={"id": id_})

    assert len(store.jobs.page()) == 1

    server.tasks[2]["updated_at"] = "2100-01-01T00:00:00Z"
    deliver(NAMED, action="ANNOTATION_UPDATED")

    assert len(store.jobs.page()) == 2


def test_label_studio_is_not_asked_while_some_task_cannot_have_an_annotation(deliver, server):
    deliver(NAMED, project={"total_annotations_number": 5})

    assert server.requests == []


def test_a_reviewer_who_cannot_be_found_is_one_dead_job_that_says_so(deliver, store):
    for id_ in (1, 2):
        deliver({"reviewer": "reveiwer@example.org"}, annotation={"id": id_})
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
