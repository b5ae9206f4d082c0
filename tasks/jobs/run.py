"""Running a claimed job to the end of its attempt."""

from labelscore.choices import Choice
from labelscore.errors import InputError, NoReviewerError, OutageError
from schemas.events import (
    AgentFinished,
    FailureKind,
    ProjectCompleted,
    ProjectCorrected,
    ProjectReopened,
    RescoreRequested,
)
from schemas.settings import Settings
from tasks.jobs.committing import start_over
from tasks.jobs.context import AttemptResult, JobContext, Stopwatch
from tasks.jobs.events import (
    handle_agent_finished,
    handle_project_completed,
    handle_project_corrected,
    handle_project_reopened,
    handle_rescore,
)
from tasks.jobs.parts import run_part
from tasks.store.errors import FutureDateError, LeaseLostError
from tasks.store.fence import Claim
from tasks.store.store import Store

_OUT_OF_MEMORY = (
    "The worker ran out of memory. Give it more, lower its concurrency, or send the project as "
    "JSON Lines, which is read in parts."
)
_NOT_REVIEWED = Choice("Nothing is reviewed yet, and a sample will be", {"agreement": True})


def run_job(store: Store, settings: Settings, claim: Claim) -> AttemptResult:
    """Make one attempt at a job, while the caller renews its lease.

    Bad input, outages and a lack of memory are recorded in the ledger. Any other exception is the
    caller's to record, and so is an outage of the database itself.
    """
    context = JobContext(store, settings, claim, Stopwatch())
    kind: FailureKind
    choices: list[Choice] = []
    try:
        return run_part(context) if claim.parent_id else _handle_event(context)
    except LeaseLostError:
        return context.ended(None)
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
    state = store.ledger.fail(claim, kind, reason, context.timing.seconds, choices)
    return context.ended(state)._replace(kind=kind)


def _handle_event(context: JobContext) -> AttemptResult:
    job, snapshot = context.store.snapshots.assignment(context.claim)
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
