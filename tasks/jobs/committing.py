"""Committing a change to a project under optimistic locking, since other jobs may change it too.

Counting takes too long to hold a lock. So a job works out its change from a snapshot of the
project, and the store takes it only if the project is still the same. Otherwise the job works
it out again from a new snapshot, with the labels that it has already read.
"""

import time
from collections.abc import Callable
from enum import Enum, auto
from itertools import count

from tasks.jobs.context import AttemptResult, JobContext
from tasks.store.changes import Change, CommitOutcome
from tasks.store.errors import LabelsGoneError
from tasks.store.snapshots import Assignment, ProjectSnapshot

# A job waits this long for another's turn to end. Then it frees its worker for as long again.
_PATIENCE_SECONDS = 5
_LOOK_SECONDS = 0.05


class NoChange(Enum):
    """Why a job has no change to commit."""

    # What the job has read is not what the project needs now.
    START_OVER = auto()


def commit(
    context: JobContext,
    job: Assignment,
    snapshot: ProjectSnapshot,
    decide: Callable[[ProjectSnapshot], Change | NoChange],
) -> AttemptResult:
    """Store the change that `decide` works out, and call it again whenever the project changed."""
    for tries in count():
        if tries:
            snapshot = context.snapshot()
        try:
            change = decide(snapshot)
        except LabelsGoneError:
            # An operator has just taken them out, and the next snapshot does without them.
            if context.snapshot().revision == snapshot.revision:
                raise
            continue
        if change is NoChange.START_OVER:
            break
        match _commit_in_turn(context, job, change, take_turn=tries > 0):
            case CommitOutcome.COMMITTED:
                return context.ended(change.state)
            case CommitOutcome.NOT_ITS_TURN:
                # Free the worker, and come back later. This does not count as a failure.
                context.store.ledger.hand_back(context.claim, delay=_PATIENCE_SECONDS)
                return context.ended("queued")
            case CommitOutcome.PROJECT_CHANGED:
                continue
    return start_over(context)


def start_over(context: JobContext) -> AttemptResult:
    """Forget what the job has read, and queue it again."""
    context.store.labels.start_afresh(context.claim)
    context.store.ledger.hand_back(context.claim)
    return context.ended("queued", woken=1)


def _commit_in_turn(
    context: JobContext, job: Assignment, change: Change, *, take_turn: bool
) -> CommitOutcome:
    patient_until = time.monotonic() + _PATIENCE_SECONDS
    while True:
        outcome = context.store.changes.commit(
            context.claim, job, change, context.timing.seconds, take_turn=take_turn
        )
        if outcome is not CommitOutcome.NOT_ITS_TURN or time.monotonic() > patient_until:
            return outcome
        time.sleep(_LOOK_SECONDS)
