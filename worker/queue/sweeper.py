"""Makes up for whatever was lost: it compares the ledger with Celery's queue, over and over."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog
from redis import Redis, RedisError

from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue import datasaur_polling
from worker.queue.broker import connect, queue_depth
from worker.queue.producer import nudge
from worker.queue.results_stream import publish_outbox
from worker.runtime.outages import Outages
from worker.runtime.sentry import report_unexpected
from worker.runtime.supervisor_link import SupervisorLink

# The sweeper fills Celery's queue up to this length, however many jobs are due.
MOST_TASKS = 500

_SWEEP_SECONDS = 0.25
_HEARTBEAT_SECONDS = 3

log = structlog.get_logger()


class _Chore:
    """Something to do at intervals, which an outage in another chore does not hold up."""

    def __init__(self, activity: str, do: Callable[[], object], seconds: float = 0) -> None:
        self._outages = Outages(activity)
        self._do = do
        self._seconds = seconds
        self._due = 0.0

    def do_if_due(self) -> None:
        if time.monotonic() >= self._due:
            with self._outages:
                self._do()
                self._due = time.monotonic() + self._seconds


def run_sweeper(
    settings: Settings, store: Store, supervisor_link: SupervisorLink, name: str, concurrency: int
) -> None:
    redis = connect(settings)
    chores = [
        _Chore("heartbeat", partial(store.workers.beat, name, concurrency), _HEARTBEAT_SECONDS),
        _Chore("expiring leases", partial(_expire_leases, store), 1),
        _Chore("sending due jobs", partial(send_due, settings, store, redis)),
        _Chore("publishing results", partial(publish_outbox, store, redis)),
    ]
    if seconds := datasaur_polling.interval_seconds():
        # Apart from the chores, since a round can take minutes.
        threading.Thread(target=_keep_polling, args=[settings, store, seconds], daemon=True).start()
    while supervisor_link.rest(0):
        for chore in chores:
            chore.do_if_due()
            supervisor_link.pulse()
        supervisor_link.rest(_SWEEP_SECONDS)
    with suppress(OutageError, RedisError):
        store.workers.leave(name)
        publish_outbox(store, redis)


def send_due(settings: Settings, store: Store, redis: Redis) -> None:
    """See that Celery's queue has a message for each due job."""
    queued = queue_depth(redis).tasks
    if queued < MOST_TASKS and (lacking := store.ledger.count_due(MOST_TASKS) - queued) > 0:
        nudge(settings, lacking)


def _expire_leases(store: Store) -> None:
    for job_id in store.ledger.expire():
        log.warning("lease expired", job_id=job_id)


def _keep_polling(settings: Settings, store: Store, seconds: float) -> None:
    while True:
        try:
            datasaur_polling.poll(settings, store)
        except (InputError, OutageError) as error:
            log.warning("polling failed", error=str(error))
        except Exception as error:
            report_unexpected(error)
        time.sleep(seconds)
