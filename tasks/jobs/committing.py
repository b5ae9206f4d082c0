"""Committing a change to a project under optimistic locking, since other jobs may change it too.

Counting takes too long to hold a lock. So a job works out its change from a snapshot of the
project, and the store takes it only if the project is still the same. Otherwise the job works
it out again from a new snapshot, with the labels that it has already read.
"""

import time
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from tasks.jobs.context import AttemptResult, JobContext
from tasks.store.changes import Change, CommitOutcome, JobChange
from tasks.store.errors import LabelsGoneError
from tasks.store.snapshots import Assignment, ProjectSnapshot

# A job waits this long for another's turn to end. Then it frees its worker for as long again.
_PATIENCE_SECONDS = 5
_LOOK_SECONDS = 0.05


class NoChange(Enum):
    """Why a job has no change to commit."""

    # What the job has read is not what the project needs now.
    START_OVER = auto()


Decide = Callable[[ProjectSnapshot], Change | NoChange]


class Proposal(NamedTuple):
    """A change that is ready to be committed, and the means to work it out again."""

    context: JobContext
    wanted: JobChange
    decide: Decide
    # When it first found that it was another job's turn, by `time.monotonic()`.
    waiting_since: float | None = None


# Where an attempt stands after a step: it has a change to commit, or it has ended.
Progress = Proposal | AttemptResult


def propose(
    context: JobContext,
    job: Assignment,
    snapshot: ProjectSnapshot,
    decide: Decide,
    *,
    take_turn: bool = False,
) -> Progress:
    """Have `decide` work out the job's change. It is called again if the project has changed."""
    while True:
        try:
            change = decide(snapshot)
            break
        except LabelsGoneError:
            # An operator has just taken them out, and the next snapshot does without them.
            revision, snapshot = snapshot.revision, context.snapshot()
            if snapshot.revision == revision:
                raise
    if change is NoChange.START_OVER:
        return start_over(context)
    wanted = JobChange(context.claim, job, change, context.timing.seconds, take_turn)
    return Proposal(context, wanted, decide)


def propose_again(refused: Proposal, outcome: CommitOutcome) -> Progress:
    """Go on with a job whose project has changed, or is reserved for another job's commit."""
    context = refused.context
    if outcome is CommitOutcome.PROJECT_CHANGED:
        job = refused.wanted.job
        return propose(context, job, context.snapshot(), refused.decide, take_turn=True)
    waiting_since = refused.waiting_since or time.monotonic()
    if time.monotonic() - waiting_since < _PATIENCE_SECONDS:
        time.sleep(_LOOK_SECONDS)
        return refused._replace(waiting_since=waiting_since)
    # Free the worker, and come back later. This does not count as a failure.
    context.store.ledger.hand_back(context.claim, delay=_PATIENCE_SECONDS)
    return context.ended("queued")


def start_over(context: JobContext) -> AttemptResult:
    """Forget what the job has read, and queue it again."""
    context.store.labels.start_afresh(context.claim)
    context.store.ledger.hand_back(context.claim)
    return context.ended("queued", woken=1)
