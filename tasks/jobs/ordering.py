"""The order of events, and what becomes of a job whose event is older than another."""

from collections.abc import Iterable
from dataclasses import replace

from labelscore.errors import PredictionsError
from labelscore.labels.names import fold
from schemas.events import ProjectCompleted, ProjectReopened
from tasks.jobs.batch_changes import batch_name, batches_of
from tasks.jobs.corrections import Edits
from tasks.jobs.inputs import Inputs
from tasks.jobs.new_run import newest
from tasks.store.batches import Completion
from tasks.store.changes import Change
from tasks.store.clock import FUTURE_SECONDS, as_datetime
from tasks.store.errors import FutureDateError
from tasks.store.labels import EventOrder, Submission
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.transitions import superseded_note


def newer_completion(job: Assignment, snapshot: ProjectSnapshot) -> EventOrder | None:
    """The completion that takes the place of this job's event, if a newer one does.

    For a batch, that is one of the same batch, or one that has replaced all the batches.
    """
    event = job.event
    is_plain = not (event.options.batch or snapshot.batches)
    if not isinstance(event, ProjectCompleted) or is_plain or event.options.replace_batches:
        return _if_newer(snapshot.completion, job)
    name = batch_name(Completion(job.order, event.source, event.options, []))
    rivals = (
        _if_newer(completion, job)
        for batch, completion, _ in batches_of(snapshot)
        if fold(batch) == fold(name)
        or completion.options.replace_batches
        or not (completion.options.batch or event.options.batch)
    )
    return max(filter(None, rivals), default=None)


def newer_reopening(job: Assignment, snapshot: ProjectSnapshot) -> EventOrder | None:
    """The project's last reopening, if that is newer than this job's event."""
    return snapshot.reopening if snapshot.reopening and snapshot.reopening > job.order else None


def newer_predictions(
    job: Assignment, labeler: str, snapshot: ProjectSnapshot
) -> EventOrder | None:
    """The labeler's newest predictions for the same batch, if they are newer than this event."""
    return _if_newer(_rivals(job, snapshot.submissions).get(labeler), job)


def refuse_future_rivals(job: Assignment, snapshot: ProjectSnapshot) -> None:
    """Fail the job if an event with a future date outranks it.

    That date is probably mistyped, and giving way to it would freeze the project until then.
    """
    rivals = [newer_predictions(job, name, snapshot) for name in job.event.prediction_files()]
    if isinstance(job.event, ProjectCompleted | ProjectReopened):
        rivals += [newer_completion(job, snapshot), newer_reopening(job, snapshot)]
    for rival in filter(None, rivals):
        if _is_future(rival, job) and not _is_future(job.order, job):
            raise FutureDateError(
                f"The event of job {rival.job_id} has the occurred_at {_date(rival)}, which is in "
                "the future, so it outranks this one. If that date is a mistake, retry this job: "
                "the other event then counts as of its arrival."
            )


def superseded(
    job: Assignment, inputs: Inputs, snapshot: ProjectSnapshot, newer: EventOrder
) -> Change:
    """End a job whose event is outdated. Its predictions count if they are the newest and fit."""
    note = superseded_note(newer.job_id)
    if job.corrections:
        # They are about a source that is outdated, so they may be too.
        inputs.maker.edits = Edits()
        note += " Its corrections were not saved. If they still hold, send them on their own."
    if isinstance(job.event, ProjectCompleted) and snapshot.batches and not job.event.options.batch:
        # Its predictions are for a source that is no batch of the project.
        return Change(snapshot, note=note)
    while True:
        latest = _rivals(job, [*snapshot.submissions, *inputs.submissions]).values()
        if snapshot.completion is None or set(latest).isdisjoint(inputs.submissions):
            return Change(snapshot, submissions=inputs.submissions, note=note)
        try:
            change = inputs.scored(snapshot, snapshot.completion.options, from_own_source=False)
        except PredictionsError as error:
            inputs = inputs.without(error.labeler)
        else:
            return replace(change, note=note)


def future_note(job: Assignment) -> str | None:
    """A warning for the sender of an event that is dated in the future."""
    if not _is_future(job.order, job):
        return None
    return (
        f"Its occurred_at, {_date(job.order)}, is in the future. Until then it outranks every "
        "event that is dated rightly."
    )


def _rivals(job: Assignment, submissions: Iterable[Submission]) -> dict[str, Submission]:
    """Each labeler's newest submission for this job's batch, or with none for the whole project."""
    return newest(one for one in submissions if one.is_for(job.event.options.batch))


def _if_newer(rival: Completion | Submission | None, job: Assignment) -> EventOrder | None:
    return rival.order if rival and rival.order > job.order else None


def _is_future(order: EventOrder, job: Assignment) -> bool:
    return order.occurred_at > job.started_at + FUTURE_SECONDS


def _date(order: EventOrder) -> str:
    return f"{as_datetime(order.occurred_at):%Y-%m-%d %H:%M} UTC"
