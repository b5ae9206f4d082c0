"""Following an event to the end of its job."""

import time
from collections.abc import Callable
from contextlib import suppress

from labelscore.errors import OutageError, quote
from schemas.events import Event
from schemas.jobs import Job
from tasks.store.store import Store

_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.5


def wait_for_job(
    store: Store, event: Event, timeout: float, watch: Callable[[Job | None], None] | None = None
) -> Job:
    """Return the event's job once it is neither queued nor running.

    Until then `watch` is called with the job as it stands, or with None before there is one.
    Raises `OutageError` after `timeout` seconds.
    """
    assert event.id
    deadline = time.monotonic() + timeout
    pause = _FIRST_PAUSE_SECONDS
    job = None
    while True:
        with suppress(OutageError):
            job = store.inbox.find(event.id, event)
            if job and job.state not in ("queued", "running"):
                return job
            if watch:
                watch(job)
        if time.monotonic() > deadline:
            raise OutageError(f"Stopped waiting after {timeout:g} s. {_whereabouts(event, job)}")
        time.sleep(pause)
        pause = min(pause * 1.2, _LONGEST_PAUSE_SECONDS)


def _whereabouts(event: Event, job: Job | None) -> str:
    if job:
        return f"Job {job.id} is still {job.state}; follow it with `labelscore jobs show {job.id}`."
    return (
        f"The event {quote(event.id)} is not in this database yet. It waits in Redis for a worker; "
        "if one is running, check that LABELSCORE_DATABASE_URL is the same as its own."
    )
