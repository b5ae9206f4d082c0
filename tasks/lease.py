"""Watching over running jobs: renewing a lease, freeing a slow job's group, ending an attempt."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog

from labelscore.errors import OutageError
from schemas.settings import Settings
from tasks.jobs.group import JobGroup, about_job
from tasks.store.fence import Claim
from tasks.store.store import Store

_CHECK_SECONDS = 0.1
# A lease then outlasts a renewal or two that fail.
_RENEWALS_PER_LEASE = 4
# A group that has run for this long is broken up, well before its shared lease runs out.
_GROUP_SECONDS = 0.5
_QUICK_SWITCH_SECONDS = 0.0001

log = structlog.get_logger()


@contextmanager
def keeping_lease(
    settings: Settings, store: Store, group: JobGroup, hand_back_at: Callable[[], float]
) -> Iterator[None]:
    """Watch over a group of jobs until the block ends.

    If the group takes long, its active job gets a lease of its own, which is then renewed, and the
    others are freed. At the time limit, or at the moment `hand_back_at()`, this gives up the
    attempt and ends the process. That is the one way to stop work at any point, and the ledger is
    built to survive it.
    """
    finished = threading.Event()
    keeper = _Keeper(settings, store, group, hand_back_at)

    def keep() -> None:
        while not finished.wait(_CHECK_SECONDS):
            _die_if_starved(settings.lease_seconds)
            keeper.check()

    thread = threading.Thread(target=keep, daemon=True)
    _die_if_starved(settings.lease_seconds)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        # It must not end the process in the middle of the next job.
        thread.join()
        _die_if_starved(0)


class _Keeper:
    def __init__(
        self, settings: Settings, store: Store, group: JobGroup, hand_back_at: Callable[[], float]
    ) -> None:
        self._settings = settings
        self._store = store
        self._group = group
        self._hand_back_at = hand_back_at
        # The active job has begun by this time, so it has no less than its time limit from here.
        self._alone_at = time.monotonic() + (_GROUP_SECONDS if group.is_shared else 0)
        # When each lease of a job's own was last renewed.
        self._renewed = {} if group.is_shared else {group.active[0]: self._alone_at}

    def check(self) -> None:
        """Do whatever is due now."""
        now = time.monotonic()
        is_stopping = now > self._hand_back_at()
        if now < self._alone_at and not is_stopping:
            return
        # The lease comes first, since freeing the others takes a while.
        self._renew_if_due(now)
        with suppress(OutageError), _switching_quickly():
            self._group.free_others()
        active = self._group.active
        if active and is_stopping:
            _abandon("job handed back", active, self._store.ledger.hand_back)
        if len(active) == 1 and now - self._alone_at > self._settings.time_limit_seconds:
            _abandon("job overran", active, self._fail_as_overrun)

    def _renew_if_due(self, now: float) -> None:
        # Several are active only during their commit, which needs no longer lease.
        if len(active := self._group.active) != 1:
            return
        [claim] = active
        interval = self._settings.lease_seconds / _RENEWALS_PER_LEASE
        if claim not in self._renewed or now - self._renewed[claim] > interval:
            with suppress(OutageError):
                self._store.ledger.renew(claim)
                self._renewed[claim] = now

    def _fail_as_overrun(self, claim: Claim) -> None:
        self._store.ledger.fail(
            claim,
            "time_limit",
            f"The job ran past its time limit of {self._settings.time_limit_seconds:g} s. "
            "If it needs longer, raise LABELSCORE_TIME_LIMIT_SECONDS.",
        )


@contextmanager
def _switching_quickly() -> Iterator[None]:
    """Let this thread have the interpreter back soon, although the job's thread is computing.

    SQLite's driver gives it up for each row, and could wait 5 ms each time with the file locked.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_QUICK_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def _die_if_starved(lease_seconds: float) -> None:
    """Have the kernel end the process if it computes for two leases before the next call.

    Code that holds the interpreter for so long has lost its lease, and would go on taking up a
    process while each new attempt took up another. Zero calls it off.
    """
    signal.setitimer(signal.ITIMER_VIRTUAL, 2 * lease_seconds)


def _abandon(why: str, claims: list[Claim], record: Callable[[Claim], object]) -> None:
    # If this cannot be recorded, the leases expire instead.
    with suppress(OutageError):
        for claim in claims:
            with about_job(claim):
                log.warning(why)
            record(claim)
    os._exit(1)
