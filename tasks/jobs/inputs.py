"""A job's inputs: the predictions that its event names, and a source if it needs one."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from labelscore.errors import InputError, OutageError
from labelscore.labels.predictions import Predictions
from labelscore.models.options import Options
from labelscore.sources.source import Source
from tasks.jobs.blocks import BlockKeeper
from tasks.jobs.context import JobContext
from tasks.jobs.new_run import RunMaker, SourceLabels, basis_of, newest
from tasks.jobs.options import SourceRequest
from tasks.jobs.parts import labels_of_parts, plan_parts
from tasks.jobs.reading import opened_source, read_predictions
from tasks.store import codec
from tasks.store.changes import Change
from tasks.store.labels import StoredSource, Submission
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.text import predictions_without_text


class Split(NamedTuple):
    """The source is large, so parts are reading it. The last one will queue the job again."""

    parts: int


class OwnSource(NamedTuple):
    """A source that this job, or its parts, have read."""

    request: SourceRequest
    read_at: float
    labels: SourceLabels


@dataclass(frozen=True)
class Inputs:
    """What a job has read, and the means to score the project with it."""

    maker: RunMaker
    submissions: list[Submission]
    # A file was passed over, because the job seemed to be superseded.
    is_incomplete: bool = False
    source: OwnSource | None = None

    def suffice_for(self, request: SourceRequest | None) -> bool:
        """Whether all the event's predictions are here, and the source if one is asked for."""
        has_source = request is None or bool(self.source and request.is_met_by(self.source.request))
        return has_source and not self.is_incomplete

    def is_older_than_completion(self, snapshot: ProjectSnapshot) -> bool:
        """Whether the project was completed again since this job began to read its source.

        A newer reading for an agent does not count: the commit has the source read once more.
        """
        assert self.source is not None
        return snapshot.written_at <= self.source.read_at < snapshot.read_at

    def without(self, labeler: str) -> Self:
        return replace(self, submissions=[s for s in self.submissions if s.labeler != labeler])

    def scored(
        self, snapshot: ProjectSnapshot, options: Options, *, from_own_source: bool
    ) -> Change:
        """The change that adds these predictions and a new run to the project."""
        own = self.source if from_own_source else None
        submissions = [*snapshot.submissions, *self.submissions]
        run = self.maker.new_run(snapshot, options, submissions, own.labels if own else None)
        read_at = own.read_at if own else None
        return Change(snapshot, submissions=self.submissions, run=run, read_at=read_at)


def read_inputs(
    context: JobContext,
    job: Assignment,
    snapshot: ProjectSnapshot,
    request: SourceRequest | None,
    kept_options: Options,
    *,
    is_superseded: bool = False,
) -> Inputs | Split:
    """Read the event's predictions and the requested source, or take up what its parts read.

    `kept_options` are stored with the predictions. A job that is superseded reads no source, and
    ends `done` whatever has become of its files.
    """
    maker = RunMaker(
        context.store.labels, context.timing, context.claim.project_id, job.order.job_id
    )
    files = job.event.prediction_files()
    announced = [
        Submission(labeler, job.order, address is not None, kept_options)
        for labeler, address in files.items()
    ]
    if plan := job.plan:
        planned = SourceRequest(plan.address, Options.model_validate_json(plan.options))
        source = OwnSource(planned, plan.read_at, labels_of_parts(context, plan))
        return Inputs(maker, announced, source=source)
    if context.claim.attempt > 1:
        context.store.labels.start_afresh(context.claim)
    submissions = []
    for submission in announced:
        with suppress(*([InputError] if is_superseded else [])):
            address = files[submission.labeler]
            submissions.append(_with_labels(context, job, maker, submission, address))
    inputs = Inputs(maker, submissions, is_incomplete=len(submissions) < len(announced))
    if request is None or is_superseded:
        return inputs
    return _with_source(context, job, snapshot, inputs, request)


def _with_labels(
    context: JobContext,
    job: Assignment,
    maker: RunMaker,
    submission: Submission,
    address: str | None,
) -> Submission:
    if address is None:
        return submission
    predictions = read_predictions(context, submission.labeler, address, job.event.options)
    return _holding(context, maker, submission, predictions)


def _holding(
    context: JobContext, maker: RunMaker, submission: Submission, predictions: Predictions
) -> Submission:
    maker.own[submission.labeler] = predictions
    with context.timing("store"):
        kept = predictions if context.settings.store_text else predictions_without_text(predictions)
        return replace(submission, labels=codec.encode(kept.block))


def _placed_in(source: Source, context: JobContext, inputs: Inputs) -> Inputs:
    """Place predictions that quote the source or join by its text, while the text is at hand."""
    submissions = []
    for submission in inputs.submissions:
        if (own := inputs.maker.own.get(submission.labeler)) and own.block.placement:
            placed = own.for_project(source.read_blocks())
            submission = _holding(context, inputs.maker, submission, placed)
        submissions.append(submission)
    return replace(inputs, submissions=submissions)


def _with_source(
    context: JobContext,
    job: Assignment,
    snapshot: ProjectSnapshot,
    inputs: Inputs,
    request: SourceRequest,
) -> Inputs | Split:
    basis = basis_of(
        snapshot, request.options, newest([*snapshot.submissions, *inputs.submissions])
    )
    has_text = context.settings.store_text
    with opened_source(context, request, if_changed=OutageError) as (source, files):
        if not has_text:
            inputs = _placed_in(source, context, inputs)
        plan = plan_parts(context, job, request.address, basis, source, files)
        if plan is None:
            keeper = BlockKeeper(context, source, inputs.maker.early_scorer(source.header, basis))
            keeper.keep(range(source.blocks), has_text=has_text)
    if plan:
        context.store.parts.split(context.claim, plan, inputs.submissions, context.timing.seconds)
        return Split(plan.parts)
    stored = StoredSource(job.order.job_id, source.header, source.blocks, has_text)
    labels = SourceLabels(stored, keeper.unsaved, basis, lambda at: keeper.counts.pop(at, None))
    return replace(inputs, source=OwnSource(request, job.started_at, labels))
