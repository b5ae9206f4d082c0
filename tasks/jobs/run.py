"""Beginning an attempt at a claimed job, and recording why a step of it failed."""

from collections.abc import Callable, Mapping

from labelscore.choices import Choice
from labelscore.errors import InputError, NoReviewerError, OutageError
from labelscore.labels.pieces import NeedsWholeTableError
from schemas.events import (
    AgentFinished,
    FailureKind,
    ProjectCompleted,
    ProjectCorrected,
    ProjectReopened,
    RescoreRequested,
)
from tasks.jobs.committing import Progress, start_over
from tasks.jobs.context import JobContext
from tasks.jobs.events import (
    handle_agent_finished,
    handle_project_completed,
    handle_project_corrected,
    handle_project_reopened,
    handle_rescore,
)
from tasks.jobs.parts import run_part
from tasks.store.database import AnyRow
from tasks.store.errors import FutureDateError, LeaseLostError

_OUT_OF_MEMORY = (
    "The worker ran out of memory. Give it more, lower its concurrency, or send the project in "
    "a form that is read in parts, such as one CSV, Parquet or JSON Lines file."
)
_NOT_REVIEWED = Choice("Nothing is reviewed yet, and a sample will be", {"agreement": True})


def run_step(context: JobContext, step: Callable[[], Progress]) -> Progress:
    """Take one step of an attempt, while the caller keeps its lease.

    Bad input, outages and a lack of memory are recorded in the ledger. Any other exception is the
    caller's to record, and so is an outage of the database itself.
    """
    kind: FailureKind
    choices: list[Choice] = []
    try:
        return step()
    except LeaseLostError:
        return context.ended(None)
    except NeedsWholeTableError:
        # Its parts' files overlap. The next attempt reads them in one job.
        return start_over(context)
    except FutureDateError as error:
        kind, reason = "future_date", str(error)
    except InputError as error:
        kind, reason, choices = "bad_input", error.message, error.choices
        # A lone labeler cannot vote, so no other choice may let the project be sampled.
        offered = {name for choice in choices for name in choice.options}
        if isinstance(error, NoReviewerError) and offered.isdisjoint({"majority", "agreement"}):
            choices = [*choices, _NOT_REVIEWED]
    except OutageError as error:
        kind, reason = "outage", str(error)
    except MemoryError:
        kind, reason = "out_of_memory", _OUT_OF_MEMORY
    # By now the exception is gone, and with it the memory that the attempt held.
    state = context.store.ledger.fail(context.claim, kind, reason, context.timing.seconds, choices)
    return context.ended(state)._replace(kind=kind)


def begin(context: JobContext, assignment_rows: Callable[[], Mapping[int, AnyRow]]) -> Progress:
    """Take an attempt's first step: read a part, or work out the change that an event asks for."""
    if context.claim.parent_id:
        return run_part(context)
    job, snapshot = context.store.snapshots.assignment(context.claim, assignment_rows())
    if job.plan and job.plan.is_outdated:
        return start_over(context)
    match job.event:
        case ProjectCompleted() as event:
            return handle_project_completed(context, job, event, snapshot)
        case ProjectCorrected() as event:
            return handle_project_corrected(context, job, event, snapshot)
        case ProjectReopened():
            return handle_project_reopened(context, job, snapshot)
        case AgentFinished() as event:
            return handle_agent_finished(context, job, event, snapshot)
        case RescoreRequested() as event:
            return handle_rescore(context, job, event, snapshot)
