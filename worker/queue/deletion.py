"""Deleting a project from the store, and from the other files that may hold something of it."""

import structlog
from redis import Redis, RedisError

from labelscore.errors import InputError, OutageError
from labelscore.temporary import delete_abandoned_folders
from schemas.settings import Settings
from tasks.store.outbox import Erasure
from tasks.store.store import Store
from tasks.store.upkeep import Deleted
from worker.queue.announcements.stream import erase
from worker.queue.embedded import rewrite_files, visit_brokers

log = structlog.get_logger()


def delete_project(settings: Settings, store: Store, project_id: str) -> Deleted:
    """Delete a project, any copy that a killed job left, and what the embedded broker has of it.

    A sweeper does the last two as well, but none may be running.
    """
    erasure = Erasure.of(project_id)
    deleted = store.upkeep.delete_project(project_id)
    delete_abandoned_folders()

    def clear(redis: Redis) -> None:
        erase(redis, [erasure])
        rewrite_files(settings, redis)

    try:
        visit_brokers(settings, clear)
    except (InputError, OutageError, RedisError) as error:
        log.warning("the broker's files are left for a worker to clear", error=str(error))
    return deleted
