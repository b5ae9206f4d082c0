import gzip
import json

import pytest
import sentry_sdk
import structlog
from pydantic import BaseModel
from sentry_sdk.envelope import Envelope
from sentry_sdk.transport import Transport

from labelscore.errors import InputError
from schemas.settings import Settings
from tests.support.http_server import Reply, serve
from tests.support.waiting import wait_until
from worker.runtime.sentry import configure_sentry, report_dead_job, report_unexpected

# In two halves, since Sentry is sent the source lines around each frame.
PRIVATE = "PLAN" + "TED"


class Capturing(Transport):
    def __init__(self):
        super().__init__()
        self.events = []

    def capture_envelope(self, envelope):
        self.events += [item.payload.json for item in envelope.items]


@pytest.fixture
def sent(monkeypatch):
    monkeypatch.setenv("SENTRY_DSN", "http://key@127.0.0.1:1/1")
    monkeypatch.setattr("sys.argv", ["labelscore", PRIVATE])
    transport = Capturing()
    configure_sentry(Settings(), transport)
    yield transport.events
    sentry_sdk.get_global_scope().set_client(None)


class Row(BaseModel):
    count: int


def a_bug():
    label = PRIVATE
    try:
        try:
            Row(count=label)
        except ValueError as cause:
            error = ExceptionGroup(label, [KeyError(label)])
            error.add_note(label)
            raise error from cause
    except ExceptionGroup as error:
        return error


def test_a_dead_job_is_one_event_with_its_ids_and_kind(sent):
    report_dead_job(7, "p1", "bad_input", PRIVATE)

    [event] = sent
    assert event["tags"] == {"job_id": "7", "project_id": "p1", "kind": "bad_input"}
    assert event["message"] == "Dead job: bad_input"
    assert PRIVATE not in json.dumps(event)


def test_a_bug_is_sent_with_its_types_and_frames_and_nothing_that_it_quotes(sent):
    report_unexpected(a_bug())

    [event] = sent
    exceptions = event["exception"]["values"]
    assert {each["type"] for each in exceptions} >= {"ExceptionGroup", "ValidationError"}
    assert exceptions[-1]["stacktrace"]["frames"][-1]["function"] == "a_bug"
    assert PRIVATE not in json.dumps(event)


def test_an_error_that_is_reported_twice_is_sent_once_with_the_bound_ids(sent):
    error = a_bug()

    with structlog.contextvars.bound_contextvars(job_id=3, project_id="p2", labeler=PRIVATE):
        report_unexpected(error)
        report_unexpected(error)

    assert [event["tags"] for event in sent] == [{"job_id": "3", "project_id": "p2"}]


def test_one_jobs_tags_do_not_stick_to_the_next(sent):
    report_dead_job(1, "p1", "outage", "Down.")
    report_dead_job(2, None, "bad_event", "Not JSON.")

    assert sent[1]["tags"] == {"job_id": "2", "kind": "bad_event"}


@pytest.mark.parametrize("dsn", [PRIVATE, f"https://{PRIVATE}@host", f"http://{PRIVATE}@h:x/1"])
def test_a_wrong_dsn_is_named_without_its_value(dsn, monkeypatch):
    monkeypatch.setenv("SENTRY_DSN", dsn)

    with pytest.raises(InputError, match="SENTRY_DSN is wrong") as raised:
        configure_sentry(Settings())

    assert PRIVATE not in str(raised.value)


def test_a_real_worker_tells_sentry_of_each_dead_job_once(labelscore, redis_server, tmp_path):
    (tmp_path / "bad.json").write_text(json.dumps({"questions": PRIVATE, "documents": []}))
    bad_file = {"type": "project.completed", "id": "e1", "project_id": "p1", "source": "bad.json"}
    events = [json.dumps(event) for event in (bad_file, bad_file, {"type": PRIVATE})]

    with serve(lambda _: Reply({})) as sentry:
        dsn = sentry.url.replace("//", "//key@") + "/1"
        worker = labelscore.start("worker", "--concurrency", 1, env={"SENTRY_DSN": dsn})
        redis_server.client.lpush("labelscore:events", *events)
        wait_until(lambda: len(sentry.requests) >= 2, what=worker.output)
        worker.stop()

    bodies = [gzip.decompress(request.body) for request in sentry.requests]
    tags = [Envelope.deserialize(body).get_event()["tags"] for body in bodies]
    assert sorted(tags, key=lambda each: each["job_id"]) == [
        {"job_id": "1", "project_id": "p1", "kind": "bad_input"},
        {"job_id": "2", "kind": "bad_event"},
    ]
    assert all(PRIVATE in job["error"] for job in labelscore.json("jobs", "list"))
    assert PRIVATE.encode() not in b"".join(bodies)
    logged = [json.loads(line) for line in worker.output().splitlines()]
    assert any(line.get("job_id") == 1 and line.get("project_id") == "p1" for line in logged)
