"""Intake moves events from the Redis list into the ledger, where each becomes a job."""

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
from worker.queue.producer import wake_workers
from worker.queue.transport import Transport
from worker.runtime.outages import RETRY_SECONDS, Outages
from worker.runtime.sentry import report_unexpected
from worker.runtime.supervisor_link import SupervisorLink

# This many are enough to wake the pools at once. For a backlog, the sweeper sends the rest.
_MOST_MESSAGES = 8

log = structlog.get_logger()


def run_intake(settings: Settings, store: Store, supervisor_link: SupervisorLink) -> None:
    """Take in events until the supervisor says to stop. An event leaves Redis after its commit."""
    redis = connect(settings)
    outages = Outages("taking in events", redis)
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
    queued = sum(job.new and job.state == "queued" for job in jobs)
    wake_workers(settings, min(queued, _MOST_MESSAGES))
    message.ack()
    for job in jobs:
        log.info(
            "event accepted" if job.new else "event repeated",
            job_id=job.job_id,
            project_id=job.project_id,
            state=job.state,
        )


def _accept(store: Store, messages: list[tuple[bytes, str]]) -> list[Accepted]:
    """Commit the events. One that trips a bug becomes a dead job, and holds up no other."""
    try:
        return store.inbox.accept_all(messages)
    except OutageError:
        raise
    except Exception as error:
        if len(messages) > 1:
            return [job for one in messages for job in _accept(store, [one])]
        report_unexpected(error)
        [(body, message_id)] = messages
        return [store.inbox.accept(repr(body).encode(), message_id)]
