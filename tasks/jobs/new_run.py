"""Making a run: counting a source's labels with the predictions that fit, and scoring them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from labelscore.analysis.review.unreviewed import check_review, leading_estimates
from labelscore.errors import PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import AnyPredictions, Predictions, as_whole
from labelscore.labels.pieces import NeedsWholeTableError
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.models.results import Filters, Named, Run
from labelscore.scoring.counts import Counts
from labelscore.scoring.history import History, Version
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scorer import Scorer
from labelscore.sources.source import Source
from tasks.jobs.batch_source import with_predictions
from tasks.jobs.context import Stopwatch
from tasks.jobs.corrections import Corrected, Edits, merge_with_corrections
from tasks.jobs.options import agents_among
from tasks.jobs.verdicts import gate_of, highlights_of
from tasks.store import codec
from tasks.store.errors import LabelsGoneError
from tasks.store.labels import Labels, StoredSource, Submission, placed_in
from tasks.store.large_tables import table_scorer
from tasks.store.new_runs import NewRun, predictions_used
from tasks.store.snapshots import ProjectSnapshot
from tasks.store.text import predictions_without_text
from tasks.store.versions import versions_of

if TYPE_CHECKING:
    from labelscore.scoring.pieces import CountedPiece

UNFIT_PREDICTIONS = WarningKind(
    "unfit_predictions",
    "The latest predictions of {examples} do not fit the completed project, so earlier ones or "
    "none are used. Send new ones, remove them, or answer any question that their job asks.",
)


class CountingBasis(NamedTuple):
    """All that a block's counts depend on, apart from the block itself."""

    # The project's revision, since a job that is discarded and retried brings other predictions.
    revision: int
    # For each labeler, the job that read their predictions.
    predictions: dict[str, int]
    options: Options
    # For each agent, the options that act on its labels alone.
    agents: dict[str, Options]


class _NeedsWholeProjectError(Exception):
    """Some predictions cannot be placed from a source's first block alone."""


@dataclass(frozen=True)
class SourceLabels:
    """A source to be scored, with any counts that were made while it was read."""

    stored: StoredSource
    # Encoded blocks, by position, that are not in the store yet.
    unsaved: Mapping[int, bytes] = field(default_factory=dict)
    counted_on: CountingBasis | None = None
    # Gives a block's counts on that basis, if it has any. Each is asked for once.
    counts_of: Callable[[int], Counts | None] = lambda _: None
    # Gives the counts of a large table's piece on that basis.
    counted_piece: "Callable[[int], CountedPiece] | None" = None
    # These are about the event that brought it, so only that event's run has them.
    warnings: Warnings = field(default_factory=Warnings)


def newest(submissions: Iterable[Submission]) -> dict[str, Submission]:
    """Choose the newest submission of each labeler."""
    return {each.labeler: each for each in sorted(submissions, key=lambda each: each.order)}


def basis_of(
    snapshot: ProjectSnapshot, options: Options, chosen: Mapping[str, Submission]
) -> CountingBasis:
    """Collect what the counts depend on, given each labeler's chosen submission."""
    agents = agents_among(chosen)
    if people := [labeler for labeler, own in agents.items() if labeler in own.person]:
        options = options.model_copy(update={"person": sorted({*options.person, *people})})
    naming = [each for each in chosen.values() if each.options.positive is not None]
    if naming and options.positive is None:
        positive = max(naming, key=lambda each: each.order).options.positive
        options = options.model_copy(update={"positive": positive})
    return CountingBasis(snapshot.revision, predictions_used(chosen), options, agents)


class RunMaker:
    """Counts and scores a project, and caches predictions for a job's next try at its commit."""

    def __init__(
        self,
        labels: Labels,
        timing: Stopwatch,
        project_id: str,
        job_id: int | None = None,
        *,
        sets_options: bool = False,
        edits: Edits | None = None,
    ) -> None:
        """`sets_options` says that the job's options, and so its answers, become the project's."""
        self._sets_options = sets_options
        self.edits = edits or Edits()
        self._labels = labels
        self._timing = timing
        self._project = Named(id=project_id, name=project_id)
        self._job_id = job_id
        # The predictions that the job has just read, and that are not in the store.
        self.own: dict[str, AnyPredictions] = {}
        # The stored predictions that were loaded last, and the revision and jobs they are of.
        self._loaded: dict[tuple[int, str, int], AnyPredictions] = {}
        # The large table that was last put together, by the job that read it.
        self._whole: dict[int, Block] = {}

    def early_scorer(self, source: Source, basis: CountingBasis) -> Scorer | None:
        """A scorer for blocks as they are read, or None if they have to be counted later.

        That is so for a batch, and if some predictions have been deleted, do not fit, need the
        whole project, or are large ones for a table.
        """
        if basis.options.batch:
            return None
        first_block = cache(partial(source.read_block, 0))

        def blocks() -> Iterator[Block]:
            # A lone block is about to be read anyway, and is then at hand.
            if source.blocks > 1:
                yield first_block()
            raise _NeedsWholeProjectError

        try:
            predictions = self._predictions(basis)
            if source.blocks == 1 and not all(isinstance(one, Predictions) for one in predictions):
                return None
            return _scorer(source.header, basis, predictions, blocks)
        except (LabelsGoneError, PredictionsError, _NeedsWholeProjectError):
            return None

    def new_run(
        self,
        snapshot: ProjectSnapshot,
        options: Options,
        submissions: list[Submission],
        source: SourceLabels | None = None,
    ) -> NewRun:
        """Score `source`, or else the project's stored one, with each labeler's newest predictions.

        Predictions that do not fit give way to earlier ones, unless they are this job's own, or
        raise a question that this job's options would answer.
        """
        merge = partial(
            merge_with_corrections,
            stored=snapshot.corrections,
            edits=self.edits,
            is_new_source=source is not None,
        )
        # Corrections find their items in the whole table.
        is_corrected = bool(snapshot.corrections or self.edits.added or self.edits.withdrawn)
        if source is None:
            assert snapshot.source is not None
            source = SourceLabels(snapshot.source)
        load = self._labels.loaders()._replace(predictions=lambda *key: as_whole(self._load(*key)))
        stored, submissions, misfits = with_predictions(
            source.stored, snapshot.batches, options, submissions, load, self._job_id
        )
        source = replace(source, stored=stored)
        while True:
            chosen = newest(submission for submission in submissions if submission not in misfits)
            basis = basis_of(snapshot, options, chosen)
            try:
                in_pieces = None if is_corrected else self._count_pieces(source, basis)
                scored_run, corrected = in_pieces or self._count(source, basis, merge)
                break
            except PredictionsError as error:
                if error.labeler not in basis.predictions:
                    raise
                can_answer = self._sets_options and error.labeler not in basis.agents
                is_own = chosen[error.labeler].order.job_id == self._job_id
                if is_own or (can_answer and error.choices):
                    raise
                misfits[chosen[error.labeler]] = error
        unfit = {submission.labeler for submission in misfits}
        scored_run.counts.warnings.add(UNFIT_PREDICTIONS, len(unfit), examples=unfit)
        scored_run.counts.warnings.update(source.warnings)
        check_review(scored_run)
        history = History(
            partial(versions_of, submissions, basis.predictions),
            partial(self._with_versions, source, basis, scored_run),
            partial(self._labels.stored_test, self._project.id),
            source.stored.models_by_batch,
        )
        with self._timing("store"):
            encoded_counts = codec.encode(scored_run.counts)
        with self._timing("score"):
            summary = scored_run.summary()
            return NewRun(
                source=source.stored,
                unsaved=source.unsaved,
                options=scored_run.run.options,
                chosen=chosen,
                misfits=misfits,
                corrections=corrected.changed,
                corrections_note=corrected.note,
                encoded_counts=encoded_counts,
                summary=summary,
                note=" ".join(one.message for one in source.warnings.for_result()) or None,
                highlights=highlights_of(summary, leading_estimates(scored_run, Filters())),
                gate=gate_of(replace(scored_run, history=history), basis.agents),
                labelers=scored_run.counts.labelers,
            )

    def _with_versions(
        self,
        source: SourceLabels,
        basis: CountingBasis,
        scored_run: ScoredRun,
        versions: Sequence[Version],
    ) -> ScoredRun:
        """Count a run again under its reading, with versions of its models as further labelers."""
        earlier = [
            Predictions(one.id, as_whole(self._load(one.labeler, one.job_id)).block)
            for one in versions
        ]
        basis = basis._replace(agents=basis.agents | {one.id: one.options for one in versions})
        # The reading holds the run's corrections already.
        labels, reading = SourceLabels(source.stored, source.unsaved), scored_run.counts.reading
        counted, _ = self._count(labels, basis, merge_with_corrections, earlier, reading)
        # The run's own warnings stay, since they say whether its scores must be estimated.
        counted.counts.warnings = scored_run.counts.warnings
        counted.counts.labelers.update({version.id: version.title for version in versions})
        return counted

    def _count_pieces(
        self, source: SourceLabels, basis: CountingBasis
    ) -> tuple[ScoredRun, Corrected] | None:
        """Count a large table piece by piece, or give None if that is not how it can be counted."""
        stored, predictions = source.stored, self._for_source(source, self._predictions(basis))
        first = partial(self._block, source, 0)
        table = table_scorer(self._labels, stored, first, predictions, basis.options, basis.agents)
        if table is None:
            return None
        counted = source.counted_piece if source.counted_on == basis else None
        try:
            with self._timing("count"):
                counts = table.merge(counted or table.count_all())
        except NeedsWholeTableError:
            return None
        blocks = partial(self._blocks, source)
        whole = cache(lambda: _scorer(stored.header, basis, predictions, blocks))
        scored_run = self._scored_run(source, basis, counts, whole)
        return replace(scored_run, load_pieces=partial(table.read_pieces, counts)), Corrected(
            counts
        )

    def _count(
        self,
        source: SourceLabels,
        basis: CountingBasis,
        merge: Callable[[Scorer, list[Counts], Callable[[int], Block]], Corrected],
        earlier: Sequence[Predictions] = (),
        reading: Reading | None = None,
    ) -> tuple[ScoredRun, Corrected]:
        predictions = self._for_source(source, [*self._predictions(basis), *earlier])
        blocks = partial(self._blocks, source)
        scorer = _scorer(source.stored.header, basis, predictions, blocks, reading)
        counted = []
        for position in range(source.stored.blocks):
            with self._timing("store"):
                counts = source.counts_of(position) if source.counted_on == basis else None
            if counts is None:
                block = self._block(source, position)
                with self._timing("count"):
                    counts = scorer.count(block)
            counted.append(counts)
        with self._timing("count"):
            corrected = merge(scorer, counted, partial(self._block, source))
        return self._scored_run(source, basis, corrected.counts, lambda: scorer), corrected

    def _scored_run(
        self,
        source: SourceLabels,
        basis: CountingBasis,
        counts: Counts,
        scorer: Callable[[], Scorer],
    ) -> ScoredRun:
        return ScoredRun(
            project=self._project,
            run=Run(id=None, created_at=datetime.now(UTC), options=basis.options),
            header=source.stored.header,
            counts=counts,
            load_block=lambda at: scorer().join(self._block(source, at), counts.reading),
        )

    def _for_source(
        self, source: SourceLabels, predictions: list[AnyPredictions]
    ) -> list[AnyPredictions]:
        if source.stored.has_text:
            return predictions
        # Their text would differ from the outline that stands for the source's.
        return list(map(predictions_without_text, predictions))

    def _predictions(self, basis: CountingBasis) -> list[AnyPredictions]:
        """The predictions in order of labeler. Those that were loaded last are not loaded again."""
        keys = [(basis.revision, *used) for used in sorted(basis.predictions.items())]
        with self._timing("store"):
            self._loaded = {
                key: self._loaded[key] if key in self._loaded else self._load(*key[1:])
                for key in keys
            }
        return list(self._loaded.values())

    def _load(self, labeler: str, job_id: int) -> AnyPredictions:
        if job_id == self._job_id and labeler in self.own:
            return self.own[labeler]
        return self._labels.predictions(labeler, job_id)

    def _blocks(self, source: SourceLabels) -> Iterator[Block]:
        return (self._block(source, position) for position in range(source.stored.blocks))

    def _block(self, source: SourceLabels, position: int) -> Block:
        with self._timing("store"):
            if position in source.unsaved:
                return codec.decode(source.unsaved[position], Block)
            if not source.stored.pieces:
                return self._labels.block(source.stored, position)
            if (job_id := source.stored.job_id) not in self._whole:
                self._whole = {job_id: self._labels.block(source.stored, position)}
            return self._whole[job_id]


def _scorer(
    header: Header,
    basis: CountingBasis,
    predictions: list[AnyPredictions],
    blocks: Callable[[], Iterator[Block]],
    reading: Reading | None = None,
) -> Scorer:
    """Make a scorer, after joining these predictions to the project's items."""
    placed = placed_in(blocks, predictions, basis.options, basis.agents)
    return Scorer(header, basis.options, placed, agents=basis.agents, reading=reading)
