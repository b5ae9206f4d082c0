import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from sqlalchemy import Engine, event, text

from labelscore.choices import Choice
from schemas.settings import Settings
from tasks.store import migrate
from tasks.store.database import Database
from tasks.store.deliveries import Pause
from tasks.store.errors import NotFoundError
from tasks.store.store import Store
from tests.support.waiting import wait_until


def announce(desk, project_id="p"):
    desk.send(project_id=project_id)
    return desk.store.outbox.take(receivers=["webhook", "chat"])


def make_due(desk):
    desk.sql("UPDATE deliveries SET due_at = due_at - 1e6")


def test_each_receiver_gets_an_announcement_once_however_often_it_is_taken(desk):
    [announcement] = announce(desk)
    desk.sql("UPDATE outbox SET leased_until = 1")
    assert desk.store.outbox.take(receivers=["webhook", "chat"]) == [announcement]

    for receiver in ("chat", "webhook"):
        delivery = desk.store.deliveries.take(receiver)
        assert delivery.announcement.id == announcement.id
        assert desk.store.deliveries.take(receiver) is None
        desk.store.deliveries.succeed(delivery.id)

    assert desk.rows_in("deliveries") == 0


def test_a_delivery_keeps_only_the_general_cause_of_a_question(desk):
    desk.complete("p.json")
    choices = [Choice("'private' is no class", {"ignore_class": ["private"]})]
    desk.store.ledger.fail(desk.claim(), "bad_input", "What is 'private'?", choices=choices)

    desk.store.outbox.take(receivers=["webhook"])

    [(body,)] = desk.sql("SELECT body FROM deliveries")
    assert b"private" not in body
    assert "question" in desk.store.deliveries.take("webhook").announcement.error


def test_a_delivery_whose_sender_died_is_given_out_again(desk):
    announce(desk)
    first = desk.store.deliveries.take("webhook")
    make_due(desk)

    assert desk.store.deliveries.take("webhook") == first._replace(attempts=2)


def test_failures_wait_longer_each_time_until_they_are_given_up(desk):
    announce(desk)
    deliveries, delays = desk.store.deliveries, []
    while delivery := deliveries.take("webhook"):
        deliveries.fail(delivery.id, "It answered 500.")
        [failed] = deliveries.failed()
        delays.append(failed.due_at and (failed.due_at - datetime.now(UTC)).total_seconds())
        make_due(desk)

    assert delays[0] < delays[2] < delays[4] < delays[-2] <= 4500
    assert (failed.attempts, failed.due_at, failed.project_id) == (30, None, "p")
    deliveries.retry(failed.id)
    assert deliveries.take("webhook").id == failed.id
    deliveries.discard(failed.id)
    assert deliveries.count_failed() == 0
    with pytest.raises(NotFoundError):
        deliveries.retry(failed.id)


@pytest.mark.parametrize("longer", [Pause(9000), Pause(is_gone=True)])
def test_a_pause_holds_back_one_receiver_and_no_shorter_one_ends_it(desk, longer):
    announce(desk)
    deliveries = desk.store.deliveries
    for pause in (Pause(1), longer, Pause(1)):
        deliveries.pause("webhook", "digest", pause, attempts=1)
    desk.sql("UPDATE receiver_pauses SET until = until - 60")

    assert deliveries.take("webhook", "digest") is None
    assert deliveries.take("chat", "digest") is not None


def test_nothing_is_left_to_tell_of_a_deleted_project(desk):
    announce(desk, "Lawsuit")
    desk.sql("UPDATE deliveries SET due_at = NULL, error = 'Given up.' WHERE receiver = 'chat'")
    announce(desk, "other")
    desk.send(project_id="Lawsuit")

    desk.store.upkeep.delete_project("Lawsuit")

    assert "Lawsuit" not in str(desk.sql("SELECT * FROM outbox"))
    desk.sql("UPDATE outbox SET leased_until = leased_until - 1e6")
    desk.store.outbox.take(receivers=["webhook", "chat"])
    assert desk.sql("SELECT project_id FROM deliveries") == [("other",), ("other",)]


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_project_is_deleted_while_its_deliveries_are_being_queued(desk):
    forgetting = []

    def forget_meanwhile(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO deliveries"):
            forgetting.append(pool.submit(desk.store.upkeep.delete_project, "p"))
            wait_until(lambda: desk.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))

    event.listen(Engine, "after_cursor_execute", forget_meanwhile)
    try:
        with ThreadPoolExecutor() as pool:
            announce(desk)
    finally:
        event.remove(Engine, "after_cursor_execute", forget_meanwhile)

    assert [each.result().jobs for each in forgetting] == [1]
    assert desk.rows_in("deliveries") == 0


def test_the_upgrade_names_the_projects_of_announcements_and_drops_deleted_ones(
    database_url, monkeypatch
):
    database = Database(Settings())
    with monkeypatch.context() as earlier:
        earlier.setattr(migrate, "HEAD", "0002")
        migrate.bring_up_to_date(database)
    database.write(
        text("INSERT INTO projects (id, name, revision, updated_at) VALUES ('p', '', 0, 0)")
    )
    columns = {
        "outbox": "(key, leased_until, body) VALUES ('', 0, :body)",
        "deliveries": "(receiver, attempts, created_at, body) VALUES ('webhook', 30, 0, :body)",
    }
    for table, values in columns.items():
        for project_id in ("p", "deleted", None):
            body = json.dumps({"project_id": project_id}).encode()
            database.write(text(f"INSERT INTO {table} {values}"), body=body)

    Store.open(Settings()).close()

    for table in columns:
        named = database.rows(text(f"SELECT project_id FROM {table} ORDER BY id"))
        assert named == [("p",), (None,)]
    database.close()
