import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from labelscore import limits
from schemas.events import parse_event
from tasks.store import upkeep

EVENT = {"type": "project.completed", "id": "e1", "project_id": "p", "source": "p.json"}


def body(**changed):
    return json.dumps(EVENT | changed).encode()


def test_the_same_event_is_the_same_job_however_it_is_written(desk):
    first = desk.store.inbox.accept(body(), "delivery-1")
    rewritten = json.dumps(dict(reversed(EVENT.items())) | {"options": {}}, indent=1).encode()

    again = desk.store.inbox.accept(rewritten, "delivery-2")

    assert (first.new, again.new, again.job_id) == (True, False, first.job_id)
    assert desk.store.jobs.count() == 1


def test_an_id_reused_for_another_body_is_one_dead_job_that_says_so(desk):
    other = body(source="other.json")

    first, clash, again = desk.store.inbox.accept_all([(body(), None), (other, "a"), (other, "b")])

    assert (clash.state, again.job_id, again.new) == ("dead", clash.job_id, False)
    assert f"used before, by job {first.job_id}" in desk.job(clash.job_id).error
    assert desk.store.inbox.find("e1").id == first.job_id
    assert desk.store.inbox.find("e1", parse_event(other)).id == clash.job_id
    assert desk.store.inbox.find("e1", parse_event(body(source="unsent.json"))) is None


@pytest.mark.parametrize("sent", [body(id=None), b"not JSON"])
def test_without_an_id_each_delivery_is_one_job(desk, sent):
    jobs = [desk.store.inbox.accept(sent, delivery).job_id for delivery in ("a", "b", "a", None)]

    assert jobs[0] == jobs[2]
    assert len(set(jobs)) == 3


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize("sent", [body(), body(id=None), body(source=None)])
def test_a_message_that_is_delivered_again_does_not_bring_back_a_deleted_project(
    desk, sent, pruned
):
    deliveries = [(sent, "first"), (sent, "second")]
    desk.store.inbox.accept_all(deliveries)
    desk.store.upkeep.delete_project("p")
    if pruned:
        desk.store.upkeep.prune(timedelta(0))

    again = desk.store.inbox.accept_all(deliveries)

    assert [each.new for each in again] == [False, False]
    assert desk.store.jobs.count() == desk.rows_in("projects") == 0
    assert desk.store.inbox.accept(sent, "sent anew").new


def test_pruning_keeps_the_receipts_of_only_the_latest_messages(desk, monkeypatch):
    monkeypatch.setattr(upkeep, "_LATEST_MESSAGES", 2)
    desk.store.inbox.accept_all([(body(), "a"), (body(id="e2"), "b"), (body(id=None), "c")])
    desk.store.upkeep.delete_project("p")

    desk.store.upkeep.prune(timedelta(0))

    assert desk.rows_in("receipts") == 2
    assert not desk.store.inbox.accept(body(id=None), "c").new


def test_peers_that_take_in_the_same_events_at_once_make_one_job_of_each(desk):
    deliveries = [(body(id=f"e{n}" if n % 2 else None), f"d{n}") for n in range(10)]

    with ThreadPoolExecutor(4) as pool:
        accepted = list(pool.map(desk.store.inbox.accept_all, [deliveries] * 4))

    assert len({tuple(each.job_id for each in some) for some in accepted}) == 1
    assert sum(each.new for some in accepted for each in some) == desk.store.jobs.count() == 10


def test_what_is_no_event_is_a_dead_job_that_keeps_the_bytes(desk):
    deep = json.loads("[" * 190 + "]" * 190)
    oversized = body().ljust(limits.EVENT_BYTES + 1)
    bodies = [b"", b"\xff\0", b"[1]", body(id="a\0"), body(project_id="\ud800"), body(type="x\0")]
    for sent in [*bodies, b"[" * 100_000, body(source=deep), oversized]:
        accepted = desk.store.inbox.accept(sent, None)

        job = desk.job(accepted.job_id)
        assert (accepted.state, job.state, job.kind) == ("dead", "dead", "bad_event")
        assert job.model_dump_json()
        assert desk.sql(f"SELECT body FROM jobs WHERE id = {job.id}") == [(sent,)]
        assert [(each.job_id, each.error) for each in desk.store.outbox.take()] == [
            (job.id, job.error)
        ]


def test_an_invalid_event_names_its_project_and_does_not_use_up_its_id(desk):
    refused = desk.job(desk.store.inbox.accept(body(source=None)).job_id)

    assert (refused.event_id, refused.project_id) == ("e1", "p")
    assert desk.store.projects.get("p").state == "dead"
    assert desk.store.inbox.accept(body()).state == "queued"


def test_a_links_credentials_are_never_shown(desk):
    link = "https://user:SECRET@example.org/p.zip?signature=SECRET"
    sent = [
        body(source=link, predictions={"model": link}),
        body(id="e2", type="agent.finished", labeler="model", predictions=link),
        body(id="e3", source=[link]),
        body(id="e4", source=link)[:-1],
    ]
    jobs = [desk.store.inbox.accept(each).job_id for each in sent]
    desk.store.ledger.fail(desk.claim(), "bad_input", f"Cannot read {link}")

    for job in map(desk.job, jobs):
        assert "example.org/p.zip" in job.model_dump_json()
        assert "SECRET" not in job.model_dump_json()
    assert "SECRET" not in repr(desk.store.outbox.take())


def test_switching_an_option_off_makes_another_event(desk):
    desk.store.inbox.accept(body())

    assert desk.store.inbox.accept(body(options={"trim": False})).state == "dead"
