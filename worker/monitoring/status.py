"""The queue at a glance, for `labelscore status` and the API."""

from redis import RedisError

from labelscore.errors import OutageError
from schemas.jobs import QueueStatus
from schemas.settings import Settings
from tasks.store.store import Store
from worker.queue.broker import connect, queue_depth


def queue_status(settings: Settings, store: Store) -> QueueStatus:
    """The ledger's part is given even if Redis is down."""
    ledger = dict(store.jobs.status())
    try:
        with connect(settings) as redis:
            depth = queue_depth(redis)
    except (OutageError, RedisError) as error:
        return QueueStatus(**ledger, redis_error=str(error))
    return QueueStatus(**ledger, events_in_redis=depth.events, tasks_in_redis=depth.tasks)
