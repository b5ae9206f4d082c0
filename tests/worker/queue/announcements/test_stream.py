"""A deleted project's entries leave the Redis stream of results."""

import pytest

from tasks.store.database import Database
from tasks.store.deliveries import forget_project
from tests.support.known_scores import announcements
from worker.queue import keys
from worker.queue.announcements import stream


@pytest.fixture
def publish(desk, redis_server):
    """Publishes the outbox, and gives the project and job of each entry on the stream."""

    def run():
        stream.publish_outbox(desk.settings, desk.store, redis_server.client)
        return [(each["project_id"], each["job_id"]) for each in announcements(redis_server.client)]

    return run


def forget(desk, project_id):
    database = Database(desk.settings)
    with database.transaction() as connection:
        forget_project(connection, project_id)
    database.close()


def test_only_the_deleted_projects_earlier_entries_are_erased(desk, publish, monkeypatch):
    for project_id in ("p", None, "other", "p", "p"):
        desk.send(project_id=project_id)
    assert len(publish()) == 5
    monkeypatch.setattr(stream, "_BATCH", 2)

    forget(desk, "p")
    desk.send(project_id="p")

    assert publish() == [(None, 2), ("other", 3), ("p", 6)]
    assert desk.rows_in("outbox") == 0


def test_an_entry_that_is_published_just_after_the_deletion_is_erased(desk, publish, redis_server):
    desk.send(project_id="p")
    [on_its_way] = desk.store.outbox.take()
    forget(desk, "p")
    publish()
    redis_server.client.xadd(keys.RESULTS, {"event": on_its_way.model_dump_json()})

    desk.sql("UPDATE outbox SET leased_until = leased_until - 1e6")

    assert publish() == []
