"""Renewing the lease of a running job, and ending an attempt that must not go on."""

import contextvars
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.store.fence import Claim
from tasks.store.store import Store

_CHECK_SECONDS = 0.1
# A lease then outlasts a renewal or two that fail.
_RENEWALS_PER_LEASE = 4

log = structlog.get_logger()


@contextmanager
def keeping_lease(
    settings: Settings, store: Store, claim: Claim, hand_back_at: Callable[[], float]
) -> Iterator[None]:
    """Renew the lease until the block ends.

    At the time limit, or at the moment `hand_back_at()`, this gives up the attempt and ends the
    process. That is the one way to stop work at any point, and the ledger is built to survive it.
    """
    finished = threading.Event()

    def keep() -> None:
        started = renewed = time.monotonic()
        while not finished.wait(_CHECK_SECONDS):
            _die_if_starved(settings.lease_seconds)
            now = time.monotonic()
            if now > hand_back_at():
                _abandon("job handed back", lambda: store.ledger.hand_back(claim))
            if now - started > settings.time_limit_seconds:
                _abandon("job overran", lambda: _fail_as_overrun(settings, store, claim))
            if now - renewed > settings.lease_seconds / _RENEWALS_PER_LEASE:
                with suppress(OutageError):
                    store.ledger.renew(claim)
                    renewed = now

    keeper = threading.Thread(target=contextvars.copy_context().run, args=[keep], daemon=True)
    _die_if_starved(settings.lease_seconds)
    keeper.start()
    try:
        yield
    finally:
        finished.set()
        # It must not end the process in the middle of the next job.
        keeper.join()
        _die_if_starved(0)


def _die_if_starved(lease_seconds: float) -> None:
    """Have the kernel end the process if it computes for two leases before the next call.

    Code that holds the interpreter for so long has lost its lease, and would go on taking up a
    process while each new attempt took up another. Zero calls it off.
    """
    signal.setitimer(signal.ITIMER_VIRTUAL, 2 * lease_seconds)


def _fail_as_overrun(settings: Settings, store: Store, claim: Claim) -> None:
    store.ledger.fail(
        claim,
        "time_limit",
        f"The job ran past its time limit of {settings.time_limit_seconds:g} s. "
        "If it needs longer, raise LABELSCORE_TIME_LIMIT_SECONDS.",
    )


def _abandon(why: str, record: Callable[[], object]) -> None:
    log.warning(why)
    # If this cannot be recorded, the lease expires instead.
    with suppress(OutageError):
        record()
    os._exit(1)
