"""Publishing the outbox's announcements on the Redis stream of results, at least once each."""

from collections.abc import Sequence

from redis import Redis

from schemas.events import EvaluationFailed
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue import keys
from worker.queue.announcements.message import with_link
from worker.runtime.sentry import report_dead_job

# The length is approximate, since Redis trims a whole node of entries at a time.
STREAM_LENGTH = 100_000

_BATCH = 500


def publish_outbox(
    settings: Settings, store: Store, redis: Redis, receivers: Sequence[str] = ()
) -> None:
    """Publish the oldest announcements, and queue a delivery of each for the named `receivers`."""
    if not receivers:
        # What is taken during an outage reaches the stream only after a lease. That delay is
        # worth it only if there are receivers, which must not wait for Redis.
        redis.ping()
    announcements = store.outbox.take(_BATCH, receivers)
    if not announcements:
        return
    entries = redis.pipeline(transaction=False)
    for announcement in announcements:
        event = with_link(announcement, settings.public_url).model_dump_json()
        entries.xadd(
            keys.RESULTS, {"type": announcement.type, "event": event}, maxlen=STREAM_LENGTH
        )
    entries.execute()
    store.outbox.settle(announcements)
    for each in announcements:
        if isinstance(each, EvaluationFailed):
            report_dead_job(each.job_id, each.project_id, each.kind, each.error)
