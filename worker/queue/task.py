"""The one Celery task."""

import gc
import math
import time
from collections.abc import Callable

import structlog

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.jobs.run import run_job
from tasks.store.fence import Claim
from tasks.store.store import Store
from worker.queue.lease import keeping_lease
from worker.queue.producer import nudge
from worker.runtime.outages import RETRY_SECONDS
from worker.runtime.sentry import report_unexpected

# A task takes further jobs for this long, which spares a backlog of small ones most messages.
_STINT_SECONDS = 0.25

log = structlog.get_logger()


def run_due_jobs(
    settings: Settings, store: Store, worker: str, leave_at: Callable[[], float]
) -> None:
    """`leave_at()` is when a running job is to be handed back: infinity until the worker stops."""
    until = time.monotonic() + _STINT_SECONDS
    try:
        while leave_at() == math.inf and time.monotonic() < until:
            if (claim := store.ledger.claim_next(worker)) is None:
                return
            with (
                structlog.contextvars.bound_contextvars(
                    job_id=claim.job_id, project_id=claim.project_id, attempt=claim.attempt
                ),
                keeping_lease(settings, store, claim, lambda: time.monotonic() > leave_at()),
            ):
                _run(settings, store, claim)
    except OutageError as error:
        # The job is still due, or will be when its lease expires.
        log.warning("database unavailable", error=str(error))
        # Or the pool would spend every queued message on the same failure.
        time.sleep(RETRY_SECONDS)


def _run(settings: Settings, store: Store, claim: Claim) -> None:
    # Labels hold no cycles, and looking for some takes a third of the time.
    gc.disable()
    try:
        ending = run_job(store, settings, claim)
    except OutageError:
        raise
    except Exception as error:
        if store.jobs.summary(claim.job_id).kind == "unexpected":
            # Sentry was told at the attempt before.
            log.exception("attempt failed")
        else:
            report_unexpected(error)
        text = f"An error in labelscore ({type(error).__name__}). The worker's log has the details."
        store.ledger.fail(claim, "unexpected", text)
        return
    finally:
        gc.enable()
    if ending.woken:
        nudge(settings, ending.woken)
    if ending.state is None:
        log.warning("lease lost")
    else:
        seconds = round(sum(ending.seconds.values()), 3)
        log.info("attempt ended", state=ending.state, kind=ending.kind, seconds=seconds)
