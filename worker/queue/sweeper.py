"""The sweeper replaces lost Celery messages, by comparing the ledger with Redis at intervals.

It also does a worker's other recurring chores. Each server that a chore depends on has a thread, so
that one that hangs holds up only its own chores.
"""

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
from worker.queue.announcements.receivers import configured_receivers, deliver_due
from worker.queue.announcements.stream import publish_outbox
from worker.queue.broker import check_writable, connect, queue_depth
from worker.queue.producer import wake_workers
from worker.runtime.outages import Outages
from worker.runtime.sentry import report_unexpected
from worker.runtime.supervisor_link import SupervisorLink

# However many jobs are due, a sweep fills Celery's queue only to this many messages for each
# process of its worker. That is more than they can use before the next sweep.
MESSAGES_PER_PROCESS = 4

_SWEEP_SECONDS = 0.25
_TIDYING_SECONDS = 300
_PURGE_SECONDS = 1
_EXPIRY_SECONDS = 1
_HEARTBEAT_SECONDS = 3

log = structlog.get_logger()


def run_sweeper(
    settings: Settings, store: Store, supervisor_link: SupervisorLink, name: str, concurrency: int
) -> None:
    """Do every chore until the supervisor says to stop, then announce what is still unannounced."""
    redis = connect(settings)
    receivers = configured_receivers(settings)
    publish = partial(publish_outbox, settings, store, redis, [each.name for each in receivers])
    send = partial(send_due, settings, store, redis, MESSAGES_PER_PROCESS * concurrency)
    redis_chores = _start_thread(
        supervisor_link,
        _Chore("sending due jobs", send, redis=redis),
        _Chore("publishing results", publish, redis=redis),
    )
    for receiver in receivers:
        deliver = partial(deliver_due, settings, store, receiver, partial(supervisor_link.rest, 0))
        _start_thread(supervisor_link, _Chore(f"delivering to {receiver.name}", deliver))
    if seconds := datasaur_polling.interval_seconds():
        poll = partial(_poll_datasaur, settings, store)
        _start_thread(supervisor_link, _Chore("polling Datasaur", poll, seconds))
    # A large purge takes a while, and must not hold up the heartbeat.
    _start_thread(
        supervisor_link,
        _Chore("deleting abandoned uploads", store.uploads.delete_abandoned, _TIDYING_SECONDS),
        _Chore("purging deleted data", store.purger.run, _PURGE_SECONDS),
    )
    _repeat(
        supervisor_link,
        _Chore("heartbeat", partial(store.workers.beat, name, concurrency), _HEARTBEAT_SECONDS),
        _Chore("expiring leases", partial(_expire_leases, store), _EXPIRY_SECONDS),
        _Chore("checking in", supervisor_link.pulse),
    )
    with suppress(OutageError, RedisError):
        store.workers.leave(name)
        redis_chores.join()
        publish()


def send_due(settings: Settings, store: Store, redis: Redis, most: int) -> None:
    """See that Celery's queue has a message for each due job, up to `most`."""
    queued = queue_depth(redis).tasks
    if due := store.ledger.count_due(most):
        # After a failover, the length that was just read may be that of the old primary's queue.
        check_writable(redis)
        wake_workers(settings, due - queued)


class _Chore:
    """Something to do at intervals, or at each sweep. After an outage it is due at once."""

    def __init__(
        self,
        activity: str,
        do: Callable[[], object],
        seconds: float = 0,
        redis: Redis | None = None,
    ) -> None:
        self._outages = Outages(activity, redis)
        self._do = do
        self._seconds = seconds
        self._due = 0.0

    def do_if_due(self) -> None:
        if time.monotonic() < self._due:
            return
        try:
            with self._outages:
                self._do()
                self._due = time.monotonic() + self._seconds
        except Exception as error:
            # A bug in one chore must not end the others, nor flood the log.
            report_unexpected(error)
            self._due = time.monotonic() + max(self._seconds, _HEARTBEAT_SECONDS)


def _repeat(supervisor_link: SupervisorLink, *chores: _Chore) -> None:
    pause = 0.0
    while supervisor_link.rest(pause):
        for chore in chores:
            chore.do_if_due()
        pause = _SWEEP_SECONDS


def _start_thread(supervisor_link: SupervisorLink, *chores: _Chore) -> threading.Thread:
    thread = threading.Thread(target=_repeat, args=[supervisor_link, *chores], daemon=True)
    thread.start()
    return thread


def _expire_leases(store: Store) -> None:
    for job_id in store.ledger.expire():
        log.warning("lease expired", job_id=job_id)


def _poll_datasaur(settings: Settings, store: Store) -> None:
    try:
        datasaur_polling.poll(settings, store)
    except (InputError, OutageError) as error:
        # Caught here, so that the next round waits its full interval.
        log.warning("polling failed", error=str(error))
