import hmac
import json

import pytest

from labelscore.models.results import Filters
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.datasaur_server import TEAM, serving_datasaur
from tests.support.http_server import Reply
from tests.support.jobs import drain
from tests.support.web import serving
from worker.queue import datasaur_polling

SECRET = "secret"
EARLIER, LATER = "2026-03-02T09:30:00.123Z", "2026-03-02T10:30:00.456Z"


@pytest.fixture
def datasaur(tmp_path, monkeypatch):
    with serving_datasaur(tmp_path, monkeypatch) as datasaur:
        datasaur.complete("p1")
        yield datasaur


@pytest.fixture
def store():
    with Store.open(Settings()) as store:
        yield store


@pytest.fixture
def post(monkeypatch):
    """The API has a token, which Datasaur does not know."""
    monkeypatch.setenv("LABELSCORE_DATASAUR_WEBHOOK_SECRET", SECRET)

    def post(body, signature=None):
        if signature is None:
            signature = hmac.new(SECRET.encode(), body, "sha256").hexdigest()
        headers = {"X-Datasaur-Signature": signature, "Authorization": ""}
        return client.post("/webhooks/datasaur", content=body, headers=headers)

    with serving(Settings(api_token="a-token-that-is-long-enough")) as client:
        yield post


def notification(event="PROJECT_REVIEWED", timestamp=EARLIER, project="p1", team=TEAM):
    data = {"timestamp": timestamp, "project": {"id": project}, "team": {"id": team}}
    return json.dumps({"eventType": event, "data": data}, indent=3).encode()


def test_a_reviewed_project_is_fetched_and_scored(datasaur, post, store):
    assert post(notification()).json()["state"] == "queued"

    drain(store, Settings())

    assert store.runs.load("p1").result(Filters()).scores.accuracy == 0.5


def test_a_repeat_is_the_same_job_and_a_later_review_is_another(post):
    first, repeat, later = (
        post(notification(timestamp=time)).json()["id"] for time in (EARLIER, EARLIER, LATER)
    )

    assert first == repeat != later


@pytest.mark.parametrize("event", ["PROJECT_COMPLETED", "PROJECT_CREATED", "BEFORE_UPDATE_LABELS"])
def test_other_events_are_acknowledged_and_start_nothing(post, store, event):
    assert (post(notification(event)).status_code, store.jobs.count()) == (200, 0)


@pytest.mark.parametrize("signature", ["", "0" * 64, "é".encode("latin-1")])
def test_a_wrong_signature_is_refused(post, store, signature):
    assert (post(notification(), signature).status_code, store.jobs.count()) == (401, 0)


def test_the_signature_is_of_the_bytes_as_sent(post):
    # The example in Datasaur's documentation. It is no notification, but it is signed.
    signature = "0278b1a603de4c561ac0feb960354d0d00e8846b74813d81bddb43ad45bff767"

    assert post(b'{"body":"sample"}', signature).status_code == 422
    assert post(b'{"body": "sample"}', signature).status_code == 401


def test_the_webhook_is_off_until_it_has_a_secret(post, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DATASAUR_WEBHOOK_SECRET", " ")

    assert (
        post(notification(), hmac.new(b"", notification(), "sha256").hexdigest()).status_code == 404
    )


@pytest.mark.parametrize(
    "body",
    [
        b"\xff",
        b"[" * 100_000,
        notification(project="../p1"),
        notification(timestamp="soon"),
        notification(timestamp="0001-01-01T00:00:00+14:00"),
    ],
    ids=["not text", "nested", "project", "no time", "too early"],
)
def test_a_signed_body_of_another_shape_is_refused(post, store, body):
    assert (post(body).status_code, store.jobs.count()) == (422, 0)


def test_the_webhook_and_polling_make_one_job_though_their_times_differ(
    datasaur, post, store, monkeypatch
):
    monkeypatch.setenv("LABELSCORE_DATASAUR_TEAM_ID", TEAM)

    job = post(notification()).json()["id"]
    datasaur_polling.poll(Settings(), store)

    assert [one.id for one in store.jobs.page()] == [job]


def test_polling_finds_what_the_webhook_could_not_look_up(datasaur, post, store, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DATASAUR_TEAM_ID", TEAM)
    datasaur.faults["getProject"] = [Reply(status=502)]

    assert (post(notification()).status_code, store.jobs.count()) == (503, 0)
    datasaur_polling.poll(Settings(), store)

    assert store.jobs.count() == 1


def test_a_team_that_is_not_polled_does_not_depend_on_the_look_up(datasaur, post, monkeypatch):
    monkeypatch.setenv("LABELSCORE_DATASAUR_TEAM_ID", TEAM)

    assert post(notification(team="7")).json()["state"] == "queued"
    assert datasaur.calls == []
