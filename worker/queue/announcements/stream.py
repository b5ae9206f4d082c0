"""Publishing the outbox's announcements on the Redis stream of results, at least once each.

A deleted project's entries are erased from it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from redis import Redis

from schemas.events import EvaluationFailed
from schemas.settings import Settings
from tasks.store.causes import without_label_text
from tasks.store.outbox import Erasure, project_digest
from tasks.store.store import Store
from worker.queue import keys
from worker.queue.announcements.message import with_link
from worker.queue.embedded import rewrite_files
from worker.runtime.sentry import report_dead_job

# The length is approximate, since Redis trims a whole node of entries at a time.
STREAM_LENGTH = 100_000

_BATCH = 500


class _Published(msgspec.Struct):
    project_id: str
    occurred_at: datetime


def publish_outbox(
    settings: Settings, store: Store, redis: Redis, receivers: Sequence[str] = ()
) -> None:
    """Publish the oldest announcements, and queue a delivery of each for the named `receivers`."""
    if not receivers:
        # What is taken during an outage reaches the stream only after a lease. That delay is
        # worth it only if there are receivers, which must not wait for Redis.
        redis.ping()
    if not (taken := store.outbox.take(_BATCH, receivers)):
        return
    announcements = [each for each in taken if not isinstance(each, Erasure)]
    entries = redis.pipeline(transaction=False)
    for announcement in announcements:
        kept = announcement if settings.store_text else without_label_text(announcement)
        event = with_link(kept, settings.public_url).model_dump_json()
        entries.xadd(
            keys.RESULTS, {"type": announcement.type, "event": event}, maxlen=STREAM_LENGTH
        )
    entries.execute()
    if erasures := [each for each in taken if isinstance(each, Erasure)]:
        erase(redis, erasures)
        rewrite_files(settings, redis)
    store.outbox.settle(taken)
    for each in announcements:
        if isinstance(each, EvaluationFailed):
            report_dead_job(each.job_id, each.project_id, each.kind, each.error)


def erase(redis: Redis, erasures: Sequence[Erasure]) -> None:
    """Delete the entries of deleted projects. Those of a later project with the same id stay."""
    deleted_at = {each.project: each.occurred_at for each in erasures}
    for entry_id, entry in _published(redis):
        until = deleted_at.get(project_digest(entry.project_id))
        if until and entry.occurred_at <= until:
            redis.xdel(keys.RESULTS, entry_id)


def _published(redis: Redis) -> Iterator[tuple[bytes, _Published]]:
    """Each entry of the stream that tells of a project, with its id."""
    start = b"-"
    while True:
        page: Any = redis.xrange(keys.RESULTS, start, count=_BATCH)
        for entry_id, fields in page:
            # A bad event may have named no project.
            with suppress(msgspec.DecodeError):
                yield entry_id, msgspec.json.decode(fields.get(b"event", b""), type=_Published)
        if len(page) < _BATCH:
            return
        # The bracket leaves that entry out.
        start = b"(" + page[-1][0]
