"""Scoring a source in this process, with no queue or store."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from labelscore.analysis.review.unreviewed import check_review
from labelscore.errors import InputError, NoReviewerError
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.warnings import Warnings
from labelscore.models.corrections import Lines
from labelscore.models.options import Options
from labelscore.models.results import Named, Run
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

# With fewer blocks than this for each, processes cost more than they save.
_BLOCKS_PER_PROCESS = 2
_NO_REVIEWER = {"agreement": True}

# Only a forked process sets this, so threads that score at once share nothing.
_count_in_process: Callable[[int], _Counted]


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
            processes=min(cores, source.blocks // source.blocks_per_process),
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
) -> Iterator[tuple[Source, list[Predictions]]]:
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


def score_source(
    source: Source,
    predictions: Sequence[Predictions],
    options: Options,
    *,
    corrections: Lines | None = None,
    processes: int = 1,
    keep_labels: bool = True,
    progress: Progress | None = None,
) -> ScoredRun:
    """Count an open source with these predictions joined in, and these corrections applied.

    With `keep_labels` the run holds the labels in memory. Without it, an analysis reads them from
    the source again, which must still be open.
    """
    if any(one.needs_project(options) for one in predictions):
        source = _keeping_first_block(source)
    predictions = [one.for_project(source.read_blocks(), options) for one in predictions]
    scorer = Scorer(source.header, options, predictions)
    counted: list[Counts] = []
    kept: list[Block] = []
    count = partial(_count_block, source, scorer, keep_labels or source.blocks == 1)
    for counts, block in _map_blocks(count, source.blocks, processes):
        counted.append(counts)
        kept += [block] if block else []
        if progress:
            progress(len(counted), source.blocks)
    read_block = kept.__getitem__ if kept else source.read_block
    id_ = source.header.id or source.stem
    if corrections is None:
        counts = scorer.merge(counted)
    else:
        from labelscore.scoring.corrections.counting import Corrector

        corrector = Corrector(scorer, counted, read_block)
        counts = corrector.merge([one.placed for one in corrector.resolver.resolve(corrections)])
    require_named(counts.labelers, options)
    scored_run = ScoredRun(
        project=Named(id=id_, name=options.name or source.header.name or id_),
        run=Run(id=None, created_at=datetime.now(UTC), options=options),
        header=source.header,
        counts=counts,
        load_block=lambda index: scorer.join(read_block(index), counts.reading),
    )
    check_review(scored_run)
    return scored_run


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


def _map_blocks(
    count: Callable[[int], _Counted], blocks: int, processes: int
) -> Iterator[_Counted]:
    processes = min(processes, blocks // _BLOCKS_PER_PROCESS)
    if processes < 2:
        yield from map(count, range(blocks))
        return
    # A fork inherits the open source, so it is neither pickled nor opened again.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _inherit, (count,))
    try:
        yield from pool.map(_count_inherited, range(blocks))
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(count: Callable[[int], _Counted]) -> None:
    global _count_in_process
    _count_in_process = count
    # Frozen, what the process inherits is never copied by its garbage collector.
    gc.freeze()


def _count_inherited(index: int) -> _Counted:
    return _count_in_process(index)
