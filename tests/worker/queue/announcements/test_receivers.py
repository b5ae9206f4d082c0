"""Announcements to a webhook and through Apprise, with receivers on loopback."""

import json
import threading
from base64 import b64encode
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from redis import RedisError
from standardwebhooks.webhooks import Webhook

from labelscore.errors import InputError
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.http_server import Reply, serve
from tests.support.jobs import drain
from tests.support.known_scores import announcements, completed, push, write_project
from tests.support.servers import free_port
from tests.support.waiting import wait_until
from worker.queue.announcements import receivers
from worker.queue.announcements.receivers import configured_receivers, deliver_due
from worker.queue.announcements.stream import publish_outbox

SECRET = "whsec_" + "c2VjcmV0" * 4


@pytest.fixture
def store(source_root):
    with Store.open(Settings()) as store:
        yield store


@pytest.fixture
def receiver():
    """Starts a server that answers with these statuses or replies in turn, repeating the last."""
    released = threading.Event()
    with ExitStack() as stack:

        def start(*statuses):
            statuses = list(statuses)

            def answer(_request):
                status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
                if status == "hang":
                    released.wait()
                    return Reply()
                if isinstance(status, Reply):
                    return status
                return Reply(status=status, headers={"Location": "/elsewhere"})

            server = stack.enter_context(serve(answer))
            server.apprise_url = server.url.replace("http", "json")
            return server

        yield start
        released.set()


def score_and_deliver(store, event, **settings):
    settings = Settings(**settings)
    store.inbox.accept(json.dumps(event).encode())
    drain(store, settings)
    found = configured_receivers(settings)
    store.outbox.take(receivers=[each.name for each in found])
    for each in found:
        deliver_due(settings, store, each, lambda: True)


def test_a_result_is_told_with_its_scores_ranking_gate_and_link(store, receiver, source_root):
    write_project(source_root / "p.jsonl", {"ann@example.org": 1, "model": 5})
    hook, chat = receiver(204), receiver(200)
    options = {"name": "Tickets", "fail_under": ["accuracy=0.8"]}

    score_and_deliver(
        store,
        completed("a/b", "p.jsonl", options=options),
        webhook_url=hook.url,
        webhook_secret=SECRET,
        notify_urls=chat.apprise_url,
        public_url="https://scores.example.org/",
    )

    [post], [message] = hook.requests, [json.loads(each.body) for each in chat.requests]
    told = Webhook(SECRET).verify(post.body, dict(post.headers))
    link = "https://scores.example.org/projects/a%2Fb?run=1"
    assert (told["id"], told["url"]) == (post.headers["webhook-id"], link)
    assert (told["scores"]["accuracy"], told["gate"]["passed"]) == (0.7, False)
    assert [each["id"] for each in told["ranking"]] == ["ann@example.org", "model"]
    assert message["title"] == "Tickets is scored, and failed its gate"
    headline, gate, _, first, second, last = message["message"].splitlines()
    assert headline.startswith("Supported F1 0.824, with precision 1.000 and recall 0.700.")
    assert "Accuracy 0.700" in headline
    assert gate.startswith("Gate failed for")
    assert (first, second, last) == ("1. ann@example.org: 0.947", "2. model: 0.667", link)
    assert store.deliveries.take("webhook") is None


def test_ratings_are_told_by_their_mean_error(store, receiver, source_root):
    (source_root / "r.csv").write_text("id,reviewer,far,near\n1,1,3,1\n2,3,5,4\n")
    chat = receiver(200)

    event = completed("p", "r.csv", options={"ratings": True})
    score_and_deliver(store, event, notify_urls=chat.apprise_url)

    assert json.loads(chat.requests[0].body)["message"].splitlines() == [
        "Mean error 1.250 on answer, over 4 labels.",
        "Ranking by mean error:",
        "1. near: 0.500",
        "2. far: 2.000",
    ]


def test_a_dead_job_is_told_without_its_error_which_may_quote_anything(store, receiver):
    hook, chat = receiver(200), receiver(200)

    score_and_deliver(
        store,
        completed("p", "a secret.jsonl"),
        webhook_url=hook.url,
        webhook_secret=SECRET,
        notify_urls=chat.apprise_url,
    )

    assert "a secret" in store.jobs.summary(1).error
    for [request] in (hook.requests, chat.requests):
        assert b"Job 1 on the Queue" in request.body
        assert b"a secret" not in request.body


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (None, "could not be reached"),
        (500, "status 500"),
        (307, "status 307"),
        ("hang", "no answer"),
    ],
)
def test_a_failed_delivery_is_kept_with_a_reason_that_has_no_address(
    status, reason, store, receiver, monkeypatch
):
    monkeypatch.setattr(receivers, "TIMEOUT_SECONDS", 0.5 if status == "hang" else 30)
    url = receiver(status).url if status else f"http://127.0.0.1:{free_port()}"

    score_and_deliver(store, completed("missing"), webhook_url=url, webhook_secret=SECRET)

    [failed] = store.deliveries.failed()
    assert (failed.receiver, failed.attempts) == ("webhook", 1)
    assert reason in failed.error
    assert "127.0.0.1" not in failed.error


def announce_and_deliver(store, hook, count=0):
    """Announce so many dead jobs, and send the webhook whatever is due."""
    settings = Settings(webhook_url=hook.url, webhook_secret=SECRET)
    for _ in range(count):
        store.inbox.accept(b"not an event")
    store.outbox.take(receivers=["webhook"])
    deliver_due(settings, store, *configured_receivers(settings), lambda: True)


def let_pass(desk, seconds):
    desk.sql(f"UPDATE deliveries SET due_at = due_at - {seconds}")
    desk.sql(f"UPDATE receiver_pauses SET until = until - {seconds}")


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_the_whole_webhook_waits_as_long_as_it_asks(desk, receiver, status, as_date):
    in_an_hour = datetime.now(UTC) + timedelta(hours=1)
    wait = format_datetime(in_an_hour, usegmt=True) if as_date else "3600"
    hook = receiver(Reply(status=status, headers={"Retry-After": wait}), 200)

    announce_and_deliver(desk.store, hook, 20)
    let_pass(desk, 3000)
    announce_and_deliver(desk.store, hook, 1)

    held = desk.store.deliveries.failed()
    assert (len(hook.requests), len(held), desk.store.deliveries.count_failed()) == (1, 21, 21)
    assert all("pause" in each.error and each.due_at > datetime.now(UTC) for each in held)

    let_pass(desk, 600)
    announce_and_deliver(desk.store, hook)

    assert (len(hook.requests), desk.rows_in("deliveries")) == (22, 0)


@pytest.mark.parametrize(
    ("status", "wait", "posts"),
    [(429, "soon", 1), (429, "9" * 400, 1), (502, "", 1), (504, "-1", 1), (500, "", 3)],
    ids=["unreadable", "endless", "502", "504", "500"],
)
def test_a_webhook_under_load_is_paused_for_a_day_at_most(desk, receiver, status, wait, posts):
    desk.configure(retry_delay_seconds=600)
    hook = receiver(Reply(status=status, headers={"Retry-After": wait}))

    announce_and_deliver(desk.store, hook, 3)

    assert len(hook.requests) == posts
    tomorrow = datetime.now(UTC) + timedelta(days=1, minutes=1)
    assert [each.due_at < tomorrow for each in desk.store.deliveries.failed()] == [True] * 3


def test_a_webhook_that_is_gone_gets_nothing_until_a_delivery_is_retried(desk, receiver):
    hook, deliveries = receiver(410, 200), desk.store.deliveries
    announce_and_deliver(desk.store, hook, 1)
    deliveries.discard(deliveries.failed()[0].id)
    let_pass(desk, 1e8)

    announce_and_deliver(desk.store, hook, 2)

    assert len(hook.requests) == 1
    held = deliveries.failed()
    assert [("is gone" in each.error, each.due_at) for each in held] == [(True, None)] * 2

    deliveries.retry(held[0].id)
    announce_and_deliver(desk.store, hook)

    assert (len(hook.requests), deliveries.count_failed()) == (3, 0)


def test_a_new_address_gets_what_was_held_back_from_one_that_is_gone(desk, receiver):
    gone, new = receiver(410), receiver(200)
    announce_and_deliver(desk.store, gone, 2)
    let_pass(desk, 60)

    announce_and_deliver(desk.store, new)

    assert (len(gone.requests), len(new.requests)) == (1, 2)


def test_receivers_that_refuse_fail_or_hang_hold_up_nothing_and_stay_out_of_the_log(
    store, receiver, source_root, redis_server, labelscore
):
    hook, sound, hanging = receiver(503, 503, 200), receiver(200), receiver("hang")
    refusing = f"json://127.0.0.1:{free_port()}"
    addresses = [f"{url}/private" for url in (hanging.apprise_url, refusing, sound.apprise_url)]
    settings = {
        "WEBHOOK_URL": f"{hook.url}/private",
        "WEBHOOK_SECRET": SECRET,
        "NOTIFY_URLS": f"{addresses[0]}?rto=600, {addresses[1]} {addresses[2]}",
        "RETRY_DELAY_SECONDS": 0.1,
        "LOG_LEVEL": "debug",
    }
    write_project(source_root / "p.jsonl", {"model": 1})
    environment = {f"LABELSCORE_{name}": value for name, value in settings.items()}
    worker = labelscore.start("worker", "--concurrency", 1, env=environment)

    push(redis_server.client, *(completed(name, "p.jsonl") for name in "abc"))

    wait_until(lambda: len(sound.requests) == 3 and len(hook.requests) == 5, what=worker.output)
    assert len(hanging.requests) < 3
    assert len({post.headers["webhook-id"] for post in hook.requests}) == 3
    wait_until(lambda: len(announcements(redis_server.client)) == 3)
    wait_until(lambda: any(each.attempts > 1 for each in store.deliveries.failed()))
    assert worker.stop() == 0
    assert "delivery failed" in worker.output()
    assert "private" not in worker.output()


def test_the_webhook_does_not_wait_for_redis(store, receiver, redis_server):
    hook = receiver(200)
    settings = Settings(webhook_url=hook.url, webhook_secret=SECRET)
    store.inbox.accept(b"not an event")
    redis_server.stop()

    with pytest.raises(RedisError):
        publish_outbox(settings, store, redis_server.client, ["webhook"])
    deliver_due(settings, store, *configured_receivers(settings), lambda: True)

    assert len(hook.requests) == 1


@pytest.mark.parametrize(
    ("settings", "variable"),
    [
        ({"webhook_url": "ftp://private", "webhook_secret": SECRET}, "WEBHOOK_URL"),
        ({"webhook_url": "https://private"}, "WEBHOOK_SECRET"),
        ({"webhook_url": "https://private", "webhook_secret": "whsec_"}, "WEBHOOK_SECRET"),
        ({"webhook_secret": b64encode(bytes(23)).decode()}, "WEBHOOK_SECRET.*24 bytes"),
        ({"notify_urls": "json://127.0.0.1 nothing://private"}, "NOTIFY_URLS.*address 2"),
        ({"read_token": "private"}, "READ_TOKEN"),
        ({"read_token": "private", "api_token": "private"}, "READ_TOKEN"),
    ],
)
def test_a_wrong_setting_is_named_and_not_shown(settings, variable):
    with pytest.raises(InputError, match=f"LABELSCORE_{variable}") as raised:
        configured_receivers(Settings(**settings))
    assert "private" not in str(raised.value)
