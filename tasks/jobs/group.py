"""Running the jobs that were claimed together: one after another, with one commit for them all.

For a small job, a transaction of its own would cost as much as the scoring. A lone job is a group
of one. If a job turns out to be slow, the keeper of the lease frees the others from its own thread.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import NamedTuple

from structlog.contextvars import bound_contextvars

from labelscore.errors import OutageError
from labelscore.temporary import delete_unused_folders
from schemas.settings import Settings
from tasks.jobs.committing import Progress, Proposal, propose_again
from tasks.jobs.context import AttemptResult, JobContext, Stopwatch
from tasks.jobs.run import begin, run_step
from tasks.store.changes import CommitOutcome
from tasks.store.fence import Claim
from tasks.store.store import Store


class _Step(NamedTuple):
    """What an attempt has to do before it has a change to commit."""

    context: JobContext
    take: Callable[[], Progress]
    is_first: bool = False


# An attempt that has not ended is at one of these.
_Pending = _Step | Proposal


class JobGroup:
    """Attempts at jobs of different projects. One thread runs them, and another may free some."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        claims: Sequence[Claim],
        *,
        on_end: Callable[[AttemptResult], None],
        on_bug: Callable[[Claim, Exception], AttemptResult],
    ) -> None:
        """`on_end` hears of each attempt that ends. `on_bug` records an unexpected exception."""
        # Whether the jobs began under a shared lease.
        self.is_shared = len(claims) > 1
        self._store = store
        self._on_end = on_end
        self._on_bug = on_bug
        rows = cache(partial(store.snapshots.assignment_rows, claims))
        contexts = [JobContext(store, settings, claim, Stopwatch()) for claim in claims]
        steps = [_Step(one, partial(begin, one, rows), is_first=True) for one in contexts]
        # Each attempt is in one of these two lists, and moves only under the lock.
        self._lock = threading.Lock()
        self._active: Sequence[_Pending] = steps[:1]
        self._others: list[_Pending] = list(steps[1:])

    @property
    def active(self) -> list[Claim]:
        """The job that is being worked on, or all those that are being committed."""
        return [one.context.claim for one in self._active]

    def run(self) -> None:
        """Run each attempt to its end. An OutageError leaves the rest to their leases' expiry."""
        while self._active:
            self._move_on(self._advance())
        # A large table's temporary files hold its text.
        delete_unused_folders()

    def _advance(self) -> Sequence[_Pending]:
        """Take the active step, or commit the active proposals."""
        if isinstance(step := self._active[0], _Step):
            return self._take(step)
        proposals = [one for one in self._active if isinstance(one, Proposal)]
        return self._commit(proposals, wait=len(proposals) == 1)

    def free_others(self) -> None:
        """Let no job wait for the active one: commit those that are ready, and queue the rest."""
        with self._lock:
            others, self._others = self._others, []
        steps = [one for one in others if isinstance(one, _Step)]
        if not_begun := [step.context.claim for step in steps if step.is_first]:
            self._store.ledger.put_back(not_begun)
        refused = [step for step in steps if not step.is_first]
        if proposals := [one for one in others if isinstance(one, Proposal)]:
            refused += self._commit(proposals, wait=False)
        for step in refused:
            self._store.ledger.hand_back(step.context.claim)
            self._end(step.context, step.context.ended("queued"))

    def _move_on(self, unfinished: Sequence[_Pending]) -> None:
        """Make the next step active or, once no step is left, all the proposals."""
        with self._lock:
            pending = [*self._others, *unfinished]
            step = next((one for one in pending if isinstance(one, _Step)), None)
            self._active = [step] if step else pending
            self._others = [one for one in pending if one is not step] if step else []

    def _take(self, step: _Step) -> list[Proposal]:
        """Take a step, and give its proposal unless the attempt has ended."""
        context = step.context
        with about_job(context.claim):
            try:
                progress = run_step(context, step.take)
            except OutageError:
                raise
            except Exception as error:
                progress = self._on_bug(context.claim, error)
        if isinstance(progress, Proposal):
            return [progress]
        self._end(context, progress)
        return []

    def _commit(self, proposals: Sequence[Proposal], *, wait: bool) -> list[_Step]:
        """Commit the proposals, and give the next step of each one that was refused."""
        try:
            outcomes = self._store.changes.commit([one.wanted for one in proposals], wait=wait)
        except Exception as error:
            if len(proposals) == 1:
                self._take(_Step(proposals[0].context, partial(_fail_with, error)))
                return []
            if isinstance(error, OutageError):
                raise
            # Nothing was stored. When each is tried by itself, only the one at fault fails.
            return [step for one in proposals for step in self._commit([one], wait=False)]
        steps = []
        for proposal, outcome in zip(proposals, outcomes, strict=True):
            context = proposal.context
            if outcome is CommitOutcome.COMMITTED:
                self._end(context, context.ended(proposal.wanted.change.state))
            elif outcome is CommitOutcome.LEASE_LOST:
                self._end(context, context.ended(None))
            else:
                steps.append(_Step(context, partial(propose_again, proposal, outcome)))
        return steps

    def _end(self, context: JobContext, result: AttemptResult) -> None:
        with about_job(context.claim):
            self._on_end(result)


def about_job(claim: Claim) -> AbstractContextManager[None]:
    """Have each line that is logged within the context name this attempt."""
    return bound_contextvars(
        job_id=claim.job_id, project_id=claim.project_id, attempt=claim.attempt
    )


def _fail_with(error: Exception) -> Progress:
    raise error
