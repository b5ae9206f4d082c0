"""One function for each type of event. Each reads its inputs, and then decides on a change.

The inner `decide` is given the project as it stands, and is called again if that has changed by
the time of the commit.
"""

from dataclasses import replace

from labelscore.errors import InputError, quote
from labelscore.models.options import Options
from schemas.events import AgentFinished, ProjectCompleted, ProjectCorrected, RescoreRequested
from tasks.jobs.batch_changes import is_a_batch, with_batch
from tasks.jobs.batch_events import handle_agent_with_batches, handle_rescore_of_batches
from tasks.jobs.committing import NoChange, Progress, propose
from tasks.jobs.context import JobContext
from tasks.jobs.inputs import Inputs, Split, read_inputs
from tasks.jobs.options import (
    FOR_ONE_RUN,
    KEPT_WITH_COMPLETION,
    SourceRequest,
    kept_with_agent,
    only,
    overlaid,
)
from tasks.jobs.ordering import (
    future_note,
    newer_completion,
    newer_predictions,
    newer_reopening,
    refuse_future_rivals,
    superseded,
)
from tasks.jobs.replaced_items import replacement_warning
from tasks.store.batches import Completion
from tasks.store.changes import Change
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.transitions import superseded_note


def handle_project_completed(
    context: JobContext, job: Assignment, event: ProjectCompleted, snapshot: ProjectSnapshot
) -> Progress:
    """Read the source, and score it with every labeler's newest predictions."""
    completion = Completion(job.order, event.source, event.options, [*event.predictions.values()])
    request = _request_for(completion)
    is_superseded = newer_completion(job, snapshot) is not None
    kept_options = only(event.options, KEPT_WITH_COMPLETION)
    inputs = read_inputs(context, job, snapshot, request, kept_options, is_superseded=is_superseded)
    if isinstance(inputs, Split):
        return context.ended("running", woken=inputs.parts)

    def decide(snapshot: ProjectSnapshot) -> Change | NoChange:
        refuse_future_rivals(job, snapshot)
        if newer := newer_completion(job, snapshot):
            return superseded(job, inputs, snapshot, newer)
        if not inputs.suffice_for(request):
            return NoChange.START_OVER
        if is_a_batch(completion, snapshot):
            change = with_batch(context, inputs, _without_version(completion), snapshot)
        else:
            change = _with_source(context, inputs, completion, snapshot)
        reopened = _reopened_note(replace(snapshot, completion=change.completion))
        notes = filter(None, [future_note(job) or reopened, change.note])
        return replace(change, given_name=event.options.name, note=" ".join(notes) or None)

    return propose(context, job, snapshot, decide)


def _with_source(
    context: JobContext, inputs: Inputs, completion: Completion, snapshot: ProjectSnapshot
) -> Change:
    """Put the source that a job has read in the place of all the project's labels."""
    assert inputs.source is not None
    read = inputs.source.labels
    warnings = replacement_warning(context.store.labels, snapshot.source, read)
    own = inputs.source._replace(labels=replace(read, warnings=warnings))
    change = replace(inputs, source=own).scored(snapshot, completion.options, from_own_source=True)
    return replace(
        change,
        completion=_without_version(completion),
        batches=[] if snapshot.batches else None,
        note=change.run.note if change.run else None,
    )


def handle_project_reopened(
    context: JobContext, job: Assignment, snapshot: ProjectSnapshot
) -> Progress:
    """Record the reopening. It is kept before any completion too, since an older one may follow."""

    def decide(snapshot: ProjectSnapshot) -> Change | NoChange:
        refuse_future_rivals(job, snapshot)
        if newer := newer_completion(job, snapshot) or newer_reopening(job, snapshot):
            return Change(snapshot, note=superseded_note(newer.job_id))
        return Change(snapshot, reopening=job.order, note=future_note(job))

    return propose(context, job, snapshot, decide)


def handle_project_corrected(
    context: JobContext, job: Assignment, event: ProjectCorrected, snapshot: ProjectSnapshot
) -> Progress:
    """Save and withdraw corrections, and score the stored labels with those that then stand."""
    inputs = read_inputs(context, job, snapshot, None, Options())
    assert isinstance(inputs, Inputs)

    def decide(snapshot: ProjectSnapshot) -> Change:
        if snapshot.completion is None:
            raise InputError(
                f"Project {quote(event.project_id)} is not completed yet, so it has no items to "
                "correct. Complete it, and retry this job."
            )
        if event.withdraw != "all":
            context.store.corrections.require(event.project_id, event.withdraw)
        change = inputs.scored(snapshot, snapshot.completion.options, from_own_source=False)
        assert change.run is not None
        return replace(change, note=change.run.corrections_note)

    return propose(context, job, snapshot, decide)


class _Agent:
    """Works out what an `agent.finished` event needs read and scored."""

    def __init__(self, context: JobContext, job: Assignment, event: AgentFinished) -> None:
        self._labels = context.store.labels
        self._job = job
        self.wrote_into_source = event.predictions is None
        # An answer that cannot stay with a file of predictions stays with the project, or its
        # next run would ask again.
        self._answers_for_project = {
            name: getattr(event.options, name)
            for name in job.answered
            if self.wrote_into_source or name in FOR_ONE_RUN
        }

    def completion_to_join(self, snapshot: ProjectSnapshot) -> Completion | None:
        """The completion that its labels are scored against, or None if they must wait for one."""
        # The source of a reopened project holds a review that is not final.
        if snapshot.completion is None or (self.wrote_into_source and snapshot.is_reopened):
            return None
        options = snapshot.completion.options.model_copy(update=self._answers_for_project)
        return snapshot.completion._replace(options=options)

    def options_for(self, completion: Completion) -> Options:
        return overlaid(completion.options, self._job.event.options, FOR_ONE_RUN)

    def source_to_read(self, snapshot: ProjectSnapshot) -> SourceRequest | None:
        """Return the source to read again, or None if the stored one has the agent's labels."""
        if not (completion := self.completion_to_join(snapshot)):
            return None
        is_stale = snapshot.read_at <= self._job.arrived_at or self._answers_for_project
        if not (
            (self.wrote_into_source and is_stale) or self._labels.were_misread(snapshot.source)
        ):
            return None
        return _request_for(completion)._replace(options=self.options_for(completion))


def handle_agent_finished(
    context: JobContext, job: Assignment, event: AgentFinished, snapshot: ProjectSnapshot
) -> Progress:
    """Score the project again with the agent's labels, or keep them until it is completed."""
    if event.options.batch or snapshot.batches:
        return handle_agent_with_batches(context, job, event, snapshot)
    agent = _Agent(context, job, event)
    is_superseded = newer_predictions(job, event.labeler, snapshot) is not None
    request = agent.source_to_read(snapshot)
    kept_options = kept_with_agent(event.labeler, event.options)
    inputs = read_inputs(context, job, snapshot, request, kept_options, is_superseded=is_superseded)
    if isinstance(inputs, Split):
        return context.ended("running", woken=inputs.parts)

    def decide(snapshot: ProjectSnapshot) -> Change | NoChange:
        refuse_future_rivals(job, snapshot)
        if newer := newer_predictions(job, event.labeler, snapshot):
            return superseded(job, inputs, snapshot, newer)
        request = agent.source_to_read(snapshot)
        if snapshot.batches or not inputs.suffice_for(request):
            return NoChange.START_OVER
        if completion := agent.completion_to_join(snapshot):
            options = agent.options_for(completion)
            change = inputs.scored(snapshot, options, from_own_source=request is not None)
            change = replace(change, completion=completion, note=_reopened_note(snapshot))
        else:
            change = Change(snapshot, state="waiting", submissions=inputs.submissions)
        return replace(
            change,
            note=future_note(job) or change.note,
            given_name=event.options.name,
            written_at=job.arrived_at if agent.wrote_into_source else 0,
        )

    return propose(context, job, snapshot, decide)


def handle_rescore(
    context: JobContext, job: Assignment, event: RescoreRequested, snapshot: ProjectSnapshot
) -> Progress:
    """Score the project under new options, from its stored labels if those will do."""
    if event.options.batch or snapshot.batches:
        return handle_rescore_of_batches(context, job, event, snapshot)

    def with_new_options(snapshot: ProjectSnapshot) -> Completion:
        if (completion := snapshot.completion) is None:
            raise InputError(
                f"Project {quote(event.project_id)} is not completed yet, so it cannot be scored "
                "again. Send the options with the event that completes it."
            )
        return completion._replace(
            options=completion.options.model_copy(update=event.given_options())
        )

    def source_to_read(snapshot: ProjectSnapshot) -> SourceRequest | None:
        request = _request_for(with_new_options(snapshot))
        assert snapshot.completion is not None
        stored = _request_for(snapshot.completion)
        is_stale = event.reread and snapshot.read_at <= job.arrived_at
        is_stale = is_stale or context.store.labels.were_misread(snapshot.source)
        return request if is_stale or not request.is_met_by(stored) else None

    inputs = read_inputs(context, job, snapshot, source_to_read(snapshot), Options())
    if isinstance(inputs, Split):
        return context.ended("running", woken=inputs.parts)

    def decide(snapshot: ProjectSnapshot) -> Change | NoChange:
        request = source_to_read(snapshot)
        if snapshot.batches or not inputs.suffice_for(request):
            return NoChange.START_OVER
        if request and inputs.is_older_than_completion(snapshot):
            return NoChange.START_OVER
        completion = with_new_options(snapshot)
        change = inputs.scored(snapshot, completion.options, from_own_source=request is not None)
        return replace(
            change, completion=_without_version(completion), given_name=event.options.name
        )

    return propose(context, job, snapshot, decide)


def _request_for(completion: Completion) -> SourceRequest:
    return SourceRequest(completion.source, completion.options, completion.predictions)


def _without_version(completion: Completion) -> Completion:
    """Drop the `version` option, which describes one event and not the project."""
    return completion._replace(options=completion.options.model_copy(update={"version": None}))


def _reopened_note(snapshot: ProjectSnapshot) -> str | None:
    if snapshot.is_reopened:
        return "The project has been reopened, so its scores are of an earlier completion."
    return None
