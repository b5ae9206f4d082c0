"""A job's inputs: the predictions that its event names, and a source if it needs one."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from labelscore.errors import InputError, OutageError
from labelscore.labels.joining.predictions import (
    AnyPredictions,
    LargePredictions,
    as_whole,
    with_each_block,
    with_unchecked_texts,
)
from labelscore.labels.pieces import NeedsWholeTableError
from labelscore.models.options import Options
from labelscore.sources.fetch import Fetch
from labelscore.sources.opening import load_predictions
from labelscore.sources.source import Source
from schemas.events import AgentFinished, ProjectCorrected
from tasks.jobs.blocks import BlockWriter, categories_to_keep
from tasks.jobs.context import JobContext
from tasks.jobs.corrections import read_edits
from tasks.jobs.new_run import CountingBasis, RunMaker, SourceLabels, basis_of, newest
from tasks.jobs.options import SourceRequest
from tasks.jobs.parts import labels_of_parts, plan_parts
from tasks.jobs.reading import fetching, opened_source
from tasks.store.changes import Change
from tasks.store.labels import StoredSource, Submission, encode_predictions
from tasks.store.snapshots import Assignment, ProjectSnapshot
from tasks.store.text import Categories, header_without_text, predictions_without_text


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
    """The predictions and the source that a job has read."""

    maker: RunMaker
    submissions: list[Submission]
    # A file was passed over, because the job seemed to be superseded.
    is_incomplete: bool = False
    source: OwnSource | None = None

    def suffice_for(self, request: SourceRequest | None) -> bool:
        """Tell whether these inputs have all the event's predictions, and any requested source."""
        has_source = request is None or bool(self.source and request.is_met_by(self.source.request))
        return has_source and not self.is_incomplete

    def is_older_than_completion(self, snapshot: ProjectSnapshot) -> bool:
        """Whether the project was completed again since this job began to read its source.

        A newer reading for an agent does not count: the commit has the source read once more.
        """
        assert self.source is not None
        return snapshot.written_at <= self.source.read_at < snapshot.read_at

    def without(self, labeler: str) -> Self:
        """The same inputs, less one labeler's predictions."""
        return replace(self, submissions=[s for s in self.submissions if s.labeler != labeler])

    def scored(
        self, snapshot: ProjectSnapshot, options: Options, *, from_own_source: bool
    ) -> Change:
        """Score the project with these inputs, and return the change that would store the run."""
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
    claim = context.claim
    maker = RunMaker(
        context.store.labels,
        context.timing,
        claim.project_id,
        claim.job_id,
        sets_options=not isinstance(job.event, AgentFinished | ProjectCorrected),
        edits=None if is_superseded else read_edits(context, job),
    )
    batch = job.event.options.batch
    announced = [
        Submission(labeler, job.order, address is not None, kept_options, batch=batch)
        for labeler, address in job.event.prediction_files().items()
    ]
    if plan := job.plan:
        planned = SourceRequest(plan.address, Options.model_validate_json(plan.options))
        source = OwnSource(planned, plan.read_at, labels_of_parts(context, plan))
        return Inputs(maker, announced, source=source)
    if claim.attempt > 1:
        context.store.labels.start_afresh(claim)
    with fetching(context) as fetcher:
        reader = _Reader(context, job, maker, fetcher)
        if request and not is_superseded:
            return reader.with_source(snapshot, request, announced)
        submissions = []
        for submission in announced:
            try:
                submissions.append(reader.with_labels(submission, snapshot.source))
            except InputError:
                if not is_superseded:
                    raise
    return Inputs(maker, submissions, is_incomplete=len(submissions) < len(announced))


def known_labelers(context: JobContext, snapshot: ProjectSnapshot) -> list[str]:
    """The ids of the labelers in the project's current run."""
    if snapshot.source is None:
        return []
    return list(context.store.runs.load(context.claim.project_id).counts.labelers)


@dataclass(frozen=True)
class _Reader:
    """Reads one event's files, and leaves out their text if it must not be stored."""

    context: JobContext
    job: Assignment
    maker: RunMaker
    fetcher: Fetch

    def with_labels(
        self, submission: Submission, source: Source | StoredSource | None
    ) -> Submission:
        """The submission with the predictions in its file, if it has one."""
        context, event, labeler = self.context, self.job.event, submission.labeler
        if (address := event.prediction_files()[labeler]) is None:
            return submission
        header, stores_text = source.header if source else None, context.settings.store_text
        with context.timing("fetch"):
            predictions = load_predictions(labeler, address, event.options, self.fetcher, header)
            if self._can_compare_only_now(source, predictions):
                # Quotes and texts can find their place only now, while the source has its text.
                assert isinstance(source, Source)
                predictions = as_whole(predictions).for_project(source.read_blocks(), event.options)
            elif not (source.has_text if isinstance(source, StoredSource) else stores_text):
                predictions = with_each_block(predictions, with_unchecked_texts)
        self.maker.own[labeler] = predictions
        with context.timing("store"):
            if not stores_text:
                predictions = predictions_without_text(predictions)
            return replace(submission, labels=encode_predictions(predictions))

    def _can_compare_only_now(
        self, source: Source | StoredSource | None, predictions: AnyPredictions
    ) -> bool:
        """Whether the source is open, small enough to hold, and about to lose its text."""
        if not isinstance(source, Source) or self.context.settings.store_text:
            return False
        return not (source.pieces or isinstance(predictions, LargePredictions))

    def with_source(
        self, snapshot: ProjectSnapshot, request: SourceRequest, announced: list[Submission]
    ) -> Inputs | Split:
        """Read the predictions, and then either read the whole source or split it."""
        context, job = self.context, self.job
        if request.options.batch:
            request = request._replace(labelers=known_labelers(context, snapshot))
        opening = opened_source(context, self.fetcher, request, if_changed=OutageError)
        with opening as (source, files):
            submissions = [self.with_labels(each, source) for each in announced]
            chosen = newest(one for one in [*snapshot.submissions, *submissions] if not one.batch)
            basis = basis_of(snapshot, request.options, chosen)
            source, categories = categories_to_keep(context, source)
            plan = plan_parts(context, job, request, basis, source, files, categories)
            labels = None if plan else self._read(source, basis, categories)
        if labels:
            return Inputs(
                self.maker, submissions, source=OwnSource(request, job.started_at, labels)
            )
        assert plan is not None
        context.store.parts.split(context.claim, plan, submissions, context.timing.seconds)
        return Split(plan.parts)

    def _read(
        self, source: Source, basis: CountingBasis, categories: Categories | None
    ) -> SourceLabels:
        """Read all of a source in this job."""
        context, has_text = self.context, categories is None
        header = source.header if has_text else header_without_text(source.header)
        stored = StoredSource(self.job.order.job_id, header, source.blocks, has_text)
        if source.pieces is None:
            writer = BlockWriter(context, source, self.maker.early_scorer(source, basis))
            writer.read(range(source.blocks), basis.options, categories)
            return SourceLabels(
                stored, writer.unsaved, basis, lambda at: writer.counts.pop(at, None)
            )
        from tasks.jobs.pieces import labels_of_pieces, write_pieces

        positions = range(source.pieces.count)
        summary = write_pieces(context, source.pieces, positions, header, basis, categories)
        with suppress(NeedsWholeTableError):
            return labels_of_pieces(context, stored, source.name, basis, summary)
        assert source.reopen_whole is not None
        context.store.labels.start_afresh(context.claim)
        whole, categories = categories_to_keep(context, source.reopen_whole())
        return self._read(whole, basis, categories)
