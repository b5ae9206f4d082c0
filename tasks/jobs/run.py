"""Running a claimed job to the end of its attempt."""

from labelscore.errors import InputError, OutageError
from schemas.events import FailureKind
from schemas.settings import Settings
from tasks.jobs.context import AttemptResult, JobContext, Stopwatch
from tasks.jobs.handling import Handler
from tasks.jobs.reading import read_part
from tasks.store.errors import LeaseLostError
from tasks.store.fence import Claim
from tasks.store.store import Store


def run_job(store: Store, settings: Settings, claim: Claim) -> AttemptResult:
    """Bad input and outages are recorded in the ledger. The caller renews the lease.

    Any other exception is the caller's to record, and so is an outage of the database itself.
    """
    work = JobContext(store, settings, claim, Stopwatch())
    seconds = work.timing.seconds
    try:
        return read_part(work) if claim.parent_id else Handler(work).handle()
    except LeaseLostError:
        return AttemptResult(None, 0, seconds)
    except (InputError, OutageError) as error:
        kind: FailureKind = "bad_input" if isinstance(error, InputError) else "outage"
        return AttemptResult(store.ledger.fail(claim, kind, str(error), seconds), 0, seconds, kind)
