"""From the Redis list to the ledger."""

from contextlib import suppress
from functools import partial
from typing import cast

import structlog
from kombu import Connection, Message, Queue

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.store.inbox import Accepted
from tasks.store.store import Store
from worker.queue import keys
from worker.queue.broker import connect
from worker.queue.producer import nudge
from worker.queue.transport import Transport
from worker.runtime.outages import RETRY_SECONDS, Outages
from worker.runtime.sentry import report_unexpected
from worker.runtime.supervisor_link import SupervisorLink

# Enough to wake the pools at once. For a backlog, the sweeper sends the rest.
_MOST_NUDGES = 8

log = structlog.get_logger()


def run_intake(settings: Settings, store: Store, supervisor_link: SupervisorLink) -> None:
    redis = connect(settings)
    outages = Outages("taking in events")
    with (
        Connection(transport=Transport, transport_options={"redis": redis}) as connection,
        connection.Consumer(Queue(keys.EVENTS), on_message=partial(_take_in, settings, store)),
    ):
        while supervisor_link.rest(RETRY_SECONDS if outages.ongoing else 0):
            supervisor_link.pulse()
            # After an outage the transport delivers the same events again.
            with outages, suppress(TimeoutError):
                connection.drain_events(timeout=0)


def _take_in(settings: Settings, store: Store, message: Message) -> None:
    events = cast(list[bytes], message.body)
    jobs = _accept(
        store, [(body, f"{message.delivery_tag}:{at}") for at, body in enumerate(events)]
    )
    nudge(settings, min(sum(job.new and job.state == "queued" for job in jobs), _MOST_NUDGES))
    message.ack()
    for job in jobs:
        log.info(
            "event accepted" if job.new else "event repeated",
            job_id=job.job_id,
            project_id=job.project_id,
            state=job.state,
        )


def _accept(store: Store, deliveries: list[tuple[bytes, str]]) -> list[Accepted]:
    """An event that trips a bug must not hold up those behind it. Escaped, it is a dead job."""
    try:
        return store.inbox.accept_all(deliveries)
    except OutageError:
        raise
    except Exception as error:
        if len(deliveries) > 1:
            return [job for delivery in deliveries for job in _accept(store, [delivery])]
        report_unexpected(error)
        [(body, identity)] = deliveries
        return [store.inbox.accept(repr(body).encode(), identity)]
