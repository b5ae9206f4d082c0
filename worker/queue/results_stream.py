"""From the outbox to the stream of results, at least once."""

from redis import Redis

from schemas.events import EvaluationFailed
from tasks.store.store import Store
from worker.queue import keys
from worker.runtime.sentry import report_dead_job

# Roughly: Redis trims a whole node at a time.
STREAM_LENGTH = 100_000

_BATCH = 500


def publish_outbox(store: Store, redis: Redis) -> None:
    # What is taken and not settled has to wait out a lease, so take nothing in an outage.
    redis.ping()
    announcements = store.outbox.take(_BATCH)
    if not announcements:
        return
    entries = redis.pipeline(transaction=False)
    for announcement in announcements:
        entries.xadd(
            keys.RESULTS,
            {"type": announcement.type, "event": announcement.model_dump_json()},
            maxlen=STREAM_LENGTH,
        )
    entries.execute()
    store.outbox.settle(announcements)
    for told in announcements:
        if isinstance(told, EvaluationFailed):
            report_dead_job(told.job_id, told.project_id, told.kind, told.error)
