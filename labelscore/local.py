"""Scoring a source in this process, with no queue or store."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple

from labelscore.analysis.review.unreviewed import check_review
from labelscore.errors import InputError, NoReviewerError, errors_within
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import (
    AnyPredictions,
    LargePredictions,
    Predictions,
    as_whole,
)
from labelscore.labels.pieces import NeedsWholeTableError, Pieces, one_by_one
from labelscore.labels.warnings import Warnings
from labelscore.models.corrections import Lines
from labelscore.models.options import Options
from labelscore.models.results import Named, Run
from labelscore.processes import map_in_processes
from labelscore.scoring.counts import Counts
from labelscore.scoring.reading.models import require_named
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.scorer import Scorer
from labelscore.sources.batches import as_one_batch
from labelscore.sources.opening import load_predictions, open_source
from labelscore.sources.source import Source

# This is told how many blocks are counted, and how many there are.
Progress = Callable[[int, int], None]
# A block's counts, and its labels if they are to be kept.
_Counted = tuple[Counts, Block | None]

_NO_REVIEWER = {"agreement": True}


@contextmanager
def evaluate(
    address: str | Sequence[str],
    predictions: Mapping[str, str] | None = None,
    options: Options | None = None,
    progress: Progress | None = None,
    *,
    keep_labels: bool = False,
) -> Iterator[ScoredRun]:
    """Score a source on all cores. Its labels can be loaded again until the context ends."""
    options = options or Options()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    corrections = read_corrections(None, options)
    opening = open_with_predictions(address, predictions or {}, options, corrections=corrections)
    with opening as (source, predicted):
        yield score_source(
            source,
            predicted,
            options,
            corrections=corrections,
            processes=cores,
            keep_labels=keep_labels,
            progress=progress,
        )


def read_corrections(given: object, options: Options) -> Lines | None:
    """Read the corrections that are given as data, or else those that the options name, if any."""
    if (given := options.corrections if given is None else given) is None:
        return None
    # A project with no corrections need not load the readers of tables.
    from labelscore.sources.corrections import load_corrections

    return load_corrections(given, options)


@contextmanager
def open_with_predictions(
    given: object,
    predictions: Mapping[str, object],
    options: Options,
    truth: object = None,
    corrections: Lines | None = None,
) -> Iterator[tuple[Source, list[AnyPredictions]]]:
    """Open a source and read its predictions. Each may say how the other is to be read."""
    opening = partial(open_source, given, truth=truth, predictions=list(predictions.values()))
    with ExitStack() as stack:
        try:
            source = stack.enter_context(opening(options))
        except NoReviewerError as error:
            # Corrections may be all the ground truth. A reviewer is sought first, as without them.
            if not corrections or corrections.shows_truth:
                raise
            try:
                source = stack.enter_context(opening(options.model_copy(update=_NO_REVIEWER)))
            except InputError:
                raise error from None
        yield (
            as_one_batch(source, options) if options.batch else source,
            [
                load_predictions(labeler, predicted, options, header=source.header)
                for labeler, predicted in predictions.items()
            ],
        )


class _Labels(NamedTuple):
    """A source's counts, and the ways to load its labels again."""

    counts: Counts
    load_block: Callable[[int], Block]
    load_pieces: Callable[[], Iterator[Block]] | None = None


def score_source(
    source: Source,
    predictions: Sequence[AnyPredictions],
    options: Options,
    *,
    corrections: Lines | None = None,
    processes: int = 1,
    keep_labels: bool = True,
    progress: Progress | None = None,
) -> ScoredRun:
    """Count an open source with these predictions joined in, and these corrections applied.

    With `keep_labels` the run holds the labels: in memory, or on disk if they are a large table's.
    Without it, an analysis reads them from the source again, which must still be open.
    """
    run = _Run(options, processes, keep_labels, progress or (lambda *_: None))
    labels = None
    if corrections is None and (pieces := pieces_to_count(source, predictions)):
        with suppress(NeedsWholeTableError):
            labels = _count_pieces(source, pieces, predictions, run)
    if labels is None:
        source = source.reopen_whole() if source.pieces and source.reopen_whole else source
        labels = _count_blocks(source, list(map(as_whole, predictions)), corrections, run)
    require_named(labels.counts.labelers, options)
    id_ = source.header.id or source.stem
    scored_run = ScoredRun(
        project=Named(id=id_, name=options.name or source.header.name or id_),
        run=Run(id=None, created_at=datetime.now(UTC), options=options),
        header=source.header,
        counts=labels.counts,
        load_block=labels.load_block,
        load_pieces=labels.load_pieces,
    )
    check_review(scored_run)
    return scored_run


def pieces_to_count(source: Source, predictions: Sequence[AnyPredictions]) -> Pieces | None:
    """A large table's pieces. A small table is one piece if its predictions are large."""
    has_large = any(isinstance(one, LargePredictions) for one in predictions)
    if source.pieces or not (has_large and source.blocks == 1):
        return source.pieces
    block = source.read_block(0)
    return Pieces(1, lambda _: block) if block.table else None


class _Run(NamedTuple):
    """How a source is to be counted. See `score_source`."""

    options: Options
    processes: int
    keep_labels: bool
    progress: Progress


def _count_blocks(
    source: Source, predictions: list[Predictions], corrections: Lines | None, run: _Run
) -> _Labels:
    options = run.options
    if any(one.needs_project(options) for one in predictions):
        source = _keeping_first_block(source)
    predictions = [one.for_project(source.read_blocks(), options) for one in predictions]
    scorer = Scorer(source.header, options, predictions)
    counted: list[Counts] = []
    kept: list[Block] = []
    count = partial(_count_block, source, scorer, run.keep_labels or source.blocks == 1)
    processes = min(run.processes, source.blocks // source.blocks_per_process)
    for counts, block in map_in_processes(count, one_by_one(source.blocks), processes):
        counted.append(counts)
        kept += [block] if block else []
        run.progress(len(counted), source.blocks)
    read_block = kept.__getitem__ if kept else source.read_block
    if corrections is None:
        counts = scorer.merge(counted)
    else:
        from labelscore.scoring.corrections.counting import Corrector

        corrector = Corrector(scorer, counted, read_block)
        counts = corrector.merge([one.placed for one in corrector.resolver.resolve(corrections)])
    return _Labels(counts, lambda index: scorer.join(read_block(index), counts.reading))


def _count_pieces(
    source: Source, pieces: Pieces, predictions: Sequence[AnyPredictions], run: _Run
) -> _Labels:
    # On demand, so that other sources do not wait for Arrow to load.
    from labelscore.large_tables import TableScorer
    from labelscore.scoring.pieces import CountedPiece
    from labelscore.sources.table.large.spill import Shelf
    from labelscore.sources.table.large.unique_ids import Ids, check_ids, summarize_ids

    options, header = run.options, source.header
    blocks, ids, counted = Shelf[Block](), Shelf[Ids](), Shelf[CountedPiece]()
    # Predictions can only be sorted into the pieces once all of those have been read.
    alone = None if predictions else TableScorer(pieces, header, options)
    is_kept, steps = run.keep_labels or not alone, pieces.count * (1 if alone else 2)

    def read(index: int) -> tuple[Block | None, Ids, CountedPiece | None]:
        piece = pieces.read(index)
        own = alone.count(index, piece) if alone else None
        return piece if is_kept else None, summarize_ids(piece), own

    each = map_in_processes(read, pieces.in_groups(), run.processes)
    for index, (piece, own_ids, own_counts) in enumerate(each):
        ids.put(index, own_ids)
        if piece:
            blocks.put(index, piece)
        if own_counts:
            counted.put(index, own_counts)
        run.progress(index + 1, steps)
    kept = Pieces(pieces.count, blocks.get) if is_kept else _shelving(pieces)
    with errors_within(source.name):
        check_ids(kept, ids.get, options)
    scorer = TableScorer(kept, header, options, [(one, options) for one in predictions])
    counts = scorer.merge(
        counted.get
        if alone
        else scorer.count_all(run.processes, lambda done: run.progress(pieces.count + done, steps))
    )

    @cache
    def whole() -> Block:
        block = kept.whole()
        placed = [as_whole(one).for_project([block], options) for one in predictions]
        return Scorer(header, options, placed).join(block, counts.reading)

    return _Labels(counts, lambda _: whole(), partial(scorer.read_pieces, counts))


def _shelving(pieces: Pieces) -> Pieces:
    """The same pieces, each kept on disk once read, since an analysis may take many passes."""
    from labelscore.sources.table.large.spill import Shelf

    shelf = Shelf[Block]()

    @cache
    def shelve(index: int) -> None:
        shelf.put(index, pieces.read(index))

    def read(index: int) -> Block:
        shelve(index)
        return shelf.get(index)

    return replace(pieces, read=read)


def _keeping_first_block(source: Source) -> Source:
    """The same source, whose first block is read only once however many predictions look at it."""
    first = source.read_block(0)
    return replace(
        source,
        read=lambda index, warnings: source.read(index, warnings) if index else first,
        warnings=Warnings(),
    )


def _count_block(source: Source, scorer: Scorer, keep_labels: bool, index: int) -> _Counted:
    block = source.read_block(index)
    return scorer.count(block), block if keep_labels else None
