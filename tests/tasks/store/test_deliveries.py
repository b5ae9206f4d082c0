from datetime import UTC, datetime

import pytest

from tasks.store.errors import NotFoundError


def announce(desk):
    desk.store.inbox.accept(b'{"project_id": "p"}')
    return desk.store.outbox.take(receivers=["webhook", "chat"])


def make_due(desk):
    desk.sql("UPDATE deliveries SET due_at = due_at - 1e6")


def test_each_receiver_gets_an_announcement_once_however_often_it_is_taken(desk):
    [announcement] = announce(desk)
    desk.sql("UPDATE outbox SET leased_until = 1")
    assert desk.store.outbox.take(receivers=["webhook", "chat"]) == [announcement]

    for receiver in ("chat", "webhook"):
        delivery = desk.store.deliveries.take(receiver)
        assert (delivery.announcement, desk.store.deliveries.take(receiver)) == (announcement, None)
        desk.store.deliveries.succeed(delivery.id)

    assert desk.rows_in("deliveries") == 0


def test_a_delivery_whose_sender_died_is_given_out_again(desk):
    announce(desk)
    first = desk.store.deliveries.take("webhook")
    make_due(desk)

    assert desk.store.deliveries.take("webhook") == first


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
