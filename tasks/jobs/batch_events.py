"""An agent's event and a rescore, for a project of batches. `events` has the other cases."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from labelscore.addresses import scheme_of
from labelscore.choices import Choice
from labelscore.errors import InputError, OutageError, PredictionsError, quote, quote_some
from labelscore.labels.names import fold
from labelscore.models.options import Options
from schemas.events import AgentFinished, RescoreRequested
from tasks.jobs.batch_changes import OF_ONE_BATCH, labels_of, source_with
from tasks.jobs.batch_source import as_batch
from tasks.jobs.blocks import BlockWriter, categories_to_keep
from tasks.jobs.committing import NoChange, Progress, propose, start_over
from tasks.jobs.context import JobContext
from tasks.jobs.inputs import Inputs, known_labelers, read_inputs
from tasks.jobs.new_run import SourceLabels
from tasks.jobs.options import COUNTING, FOR_ONE_RUN, SourceRequest, kept_with_agent, overlaid
from tasks.jobs.ordering import future_note, newer_predictions, refuse_future_rivals, superseded
from tasks.jobs.reading import fetching, opened_source
from tasks.store.batch_labels import StoredBatch
from tasks.store.batches import SentBatch
from tasks.store.changes import Change
from tasks.store.labels import StoredSource
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.text import header_without_text

# A question offers no more of the latest batches than this.
_OFFERED = 5


def handle_agent_with_batches(
    context: JobContext, job: Assignment, event: AgentFinished, snapshot: ProjectSnapshot
) -> Progress:
    """Score an agent's labels for one batch or for all, or keep them until their batch is sent."""
    if job.plan:
        return start_over(context)
    name, wrote_into_source = event.options.batch, event.predictions is None

    def to_read(snapshot: ProjectSnapshot) -> list[SentBatch]:
        # The source of a reopened project holds a review that is not final.
        is_read = wrote_into_source and not snapshot.is_reopened
        return _changeable(_named(snapshot, name)) if is_read else []

    beside = snapshot
    for batch in _named(snapshot, name) if name else ():
        # Its predictions are read with the names of that batch's columns.
        beside = replace(
            snapshot, source=context.store.labels.of_batch(labels_of(snapshot)[batch.name])
        )
    is_superseded = newer_predictions(job, event.labeler, snapshot) is not None
    kept = kept_with_agent(event.labeler, event.options)
    inputs = read_inputs(context, job, beside, None, kept, is_superseded=is_superseded)
    assert isinstance(inputs, Inputs)
    wanted = [] if is_superseded else to_read(snapshot)
    read = _read_again(context, job, snapshot, wanted)

    def decide(snapshot: ProjectSnapshot) -> Change | NoChange:
        refuse_future_rivals(job, snapshot)
        if newer := newer_predictions(job, event.labeler, snapshot):
            return superseded(job, inputs, snapshot, newer)
        if inputs.is_incomplete or to_read(snapshot) != wanted or not (name or snapshot.batches):
            return NoChange.START_OVER
        found = _named(snapshot, name)
        if not found or (wrote_into_source and snapshot.is_reopened):
            note = None if found else f"It waits for the batch {quote(name)}."
            return Change(snapshot, "waiting", note, inputs.submissions)
        assert snapshot.completion is not None
        own = [replace(one, batch=name and found[0].name) for one in inputs.submissions]
        answers = {n: getattr(event.options, n) for n in job.answered if n in FOR_ONE_RUN}
        completion = snapshot.completion._replace(
            options=snapshot.completion.options.model_copy(update=answers)
        )
        options = overlaid(completion.options, event.options, FOR_ONE_RUN)
        source = _source(context, snapshot, snapshot.batches, read) if read else None
        try:
            run = inputs.maker.new_run(snapshot, options, [*snapshot.submissions, *own], source)
        except PredictionsError as error:
            choices = [*error.choices, *(() if name else _batch_choices(snapshot, "They are for"))]
            raise PredictionsError(error.labeler, error.problem, choices) from None
        return Change(
            snapshot,
            note=future_note(job),
            submissions=own,
            run=run,
            completion=completion,
            given_name=event.options.name,
        )

    return propose(context, job, snapshot, decide)


def handle_rescore_of_batches(
    context: JobContext, job: Assignment, event: RescoreRequested, snapshot: ProjectSnapshot
) -> Progress:
    """Score the batches under new options, and read those again for which that is needed."""
    if job.plan:
        return start_over(context)
    given = event.given_options()
    given.pop("replace_batches", None)
    name = given.pop("batch", None)

    def with_new_options(snapshot: ProjectSnapshot) -> list[SentBatch]:
        chosen = _chosen(snapshot, name, given)
        return [
            one._replace(completion=one.completion._replace(options=options))
            for one in snapshot.batches
            for options in [
                one.completion.options.model_copy(update=given if one in chosen else {})
            ]
        ]

    def to_read(snapshot: ProjectSnapshot) -> list[SentBatch]:
        labels, stored = context.store.labels, labels_of(snapshot)
        stale = _changeable(_chosen(snapshot, name, given)) if event.reread else []
        return [
            new
            for old, new in zip(snapshot.batches, with_new_options(snapshot), strict=True)
            if old in stale
            or not _request_for(new).is_met_by(_request_for(old))
            or labels.were_misread(labels.of_batch(stored[old.name]))
        ]

    inputs = read_inputs(context, job, snapshot, None, Options())
    assert isinstance(inputs, Inputs)
    wanted = to_read(snapshot)
    read = _read_again(context, job, snapshot, wanted)

    def decide(snapshot: ProjectSnapshot) -> Change | NoChange:
        if not (snapshot.completion and snapshot.batches) or to_read(snapshot) != wanted:
            return NoChange.START_OVER
        # With no batch named, the options that join predictions are for all of them.
        own = (OF_ONE_BATCH if name else OF_ONE_BATCH - COUNTING) | {"repeated_items", "version"}
        shared = {option: value for option, value in given.items() if option not in own}
        options = snapshot.completion.options.model_copy(update=shared)
        sent = with_new_options(snapshot)
        source = (
            _source(context, snapshot, sent, read) if read or "repeated_items" in given else None
        )
        run = inputs.maker.new_run(
            replace(snapshot, batches=sent), options, snapshot.submissions, source
        )
        return Change(
            snapshot,
            run=run,
            completion=snapshot.completion._replace(options=options),
            batches=sent,
            given_name=event.options.name,
            read_at=job.started_at if event.reread else None,
        )

    return propose(context, job, snapshot, decide)


def _chosen(snapshot: ProjectSnapshot, name: str | None, given: dict[str, Any]) -> list[SentBatch]:
    """The batches that a rescore's options for reading are meant for."""
    if name is None:
        if given.get("truth") and snapshot.batches[1:]:
            raise InputError(
                "A file of ground truth is joined to one batch, and the project has several. To "
                "change the ground truth across batches, send the file as corrections.",
                _batch_choices(snapshot, "It is for"),
            )
        return snapshot.batches
    if not (found := _named(snapshot, name)):
        names = quote_some(one.name for one in snapshot.batches) or "none"
        raise InputError(f"The project has no batch {quote(name)}. It has {names}.")
    return found


def _named(snapshot: ProjectSnapshot, name: str | None) -> list[SentBatch]:
    """The batch of this name, if the project has it. With no name, all its batches."""
    return [one for one in snapshot.batches if name is None or fold(one.name) == fold(name)]


def _batch_choices(snapshot: ProjectSnapshot, words: str) -> list[Choice]:
    latest = snapshot.batches[::-1][:_OFFERED]
    return [Choice(f"{words} the batch {quote(one.name)}", {"batch": one.name}) for one in latest]


def _changeable(batches: Iterable[SentBatch]) -> list[SentBatch]:
    """The batches whose files may have changed. An upload never does."""
    return [
        one
        for one in batches
        if {*map(scheme_of, filter(None, [one.completion.source, one.completion.options.truth]))}
        != {"upload"}
    ]


def _request_for(batch: SentBatch) -> SourceRequest:
    completion = batch.completion
    options = completion.options.model_copy(update={"batch": batch.name})
    return SourceRequest(completion.source, options, completion.predictions)


def _source(
    context: JobContext,
    snapshot: ProjectSnapshot,
    sent: list[SentBatch],
    read: dict[str, StoredBatch],
) -> SourceLabels:
    return SourceLabels(source_with(context.store.labels, sent, labels_of(snapshot) | read))


def _read_again(
    context: JobContext, job: Assignment, snapshot: ProjectSnapshot, batches: list[SentBatch]
) -> dict[str, StoredBatch]:
    """Read these batches, one after the other, and store their blocks under this job."""
    read: dict[str, StoredBatch] = {}
    first, has_text = 0, context.settings.store_text
    labelers = known_labelers(context, snapshot) if batches else []
    for batch in batches:
        request = _request_for(batch)._replace(labelers=labelers)
        try:
            with (
                fetching(context) as fetcher,
                opened_source(context, fetcher, request, if_changed=OutageError) as (source, _),
            ):
                source, categories = categories_to_keep(context, source)
                writer = BlockWriter(context, source, None, first)
                writer.read(range(source.blocks), request.options, categories)
        except InputError as error:
            raise error.within(f"The batch {quote(batch.name)} has to be read again") from None
        writer.save(progress=(1 + len(read)) / len(batches))
        header = source.header if has_text else header_without_text(source.header)
        stored = StoredSource(job.order.job_id, header, source.blocks, has_text)
        read[batch.name] = as_batch(batch.name, stored, first)
        first += source.blocks
    return read
