"""What the Redis stream of results must not keep: deleted projects, and text if none is stored."""

import pytest

from labelscore.choices import Choice
from schemas.settings import Settings
from tests.support.known_scores import announcements
from worker.queue import keys
from worker.queue.announcements import stream


@pytest.fixture
def publish(desk, redis_server):
    """Publishes the outbox, and gives the project and job of each entry on the stream."""
    desk.configure(redis_url=Settings().redis_url)

    def run():
        stream.publish_outbox(desk.settings, desk.store, redis_server.client)
        return [(each["project_id"], each["job_id"]) for each in announcements(redis_server.client)]

    return run


def test_only_the_deleted_projects_earlier_entries_are_erased(desk, publish, monkeypatch):
    for project_id in ("p", None, "other", "p", "p"):
        desk.send(project_id=project_id)
    assert len(publish()) == 5
    monkeypatch.setattr(stream, "_BATCH", 2)

    desk.store.upkeep.delete_project("p")
    desk.send(project_id="p")

    assert publish() == [(None, 2), ("other", 3), ("p", 6)]
    assert desk.rows_in("outbox") == 0


def test_an_entry_that_is_published_just_after_the_deletion_is_erased(desk, publish, redis_server):
    desk.send(project_id="p")
    [on_its_way] = desk.store.outbox.take()
    desk.store.upkeep.delete_project("p")
    publish()
    redis_server.client.xadd(keys.RESULTS, {"event": on_its_way.model_dump_json()})

    desk.sql("UPDATE outbox SET leased_until = leased_until - 1e6")

    assert publish() == []


@pytest.mark.parametrize("store_text", [True, False])
def test_a_question_is_quoted_only_if_text_is_stored(desk, publish, redis_server, store_text):
    desk.configure(store_text=store_text)
    desk.complete("p.json")
    choices = [Choice("'private' is a class", {"ignore_class": ["private"]})]
    desk.store.ledger.fail(desk.claim(), "bad_input", "What is 'private'?", choices=choices)

    publish()

    [told] = announcements(redis_server.client)
    assert ["private" in str(told[field]) for field in ("error", "choices")] == [store_text] * 2
