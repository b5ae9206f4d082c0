"""Scoring with no queue or store, on this machine's cores."""

import gc
import multiprocessing
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

from labelscore.labels.predictions import Predictions
from labelscore.models.options import Options
from labelscore.models.results import Named, Run
from labelscore.scoring.counts import Counts
from labelscore.scoring.scored_run import ScoredRun, Scorer
from labelscore.sources.fetch import fetch
from labelscore.sources.formats import open_project, read_predictions
from labelscore.sources.source import Source

# Told how many blocks are counted, and how many there are.
Progress = Callable[[int, int], None]

# With fewer blocks than this for each, processes cost more than they save.
_BLOCKS_PER_PROCESS = 2

# Forked processes inherit the open source here, so it is neither pickled nor opened again.
_inherited: tuple[Source, Scorer]


@contextmanager
def evaluate(
    address: str,
    predictions: Mapping[str, str] | None = None,
    options: Options | None = None,
    progress: Progress | None = None,
) -> Iterator[ScoredRun]:
    """Score a source. Its labels can be loaded again until the context ends."""
    options = options or Options()
    with fetch(address, root=None) as fetched:
        source = open_project(fetched.path, options, fetched.name)
        predicted = [_read(name, path, options) for name, path in (predictions or {}).items()]
        scorer = Scorer(source.header, options, predicted)
        blocks = []
        for counts in _count_blocks(source, scorer):
            blocks.append(counts)
            if progress:
                progress(len(blocks), source.blocks)
        merged = scorer.merge(blocks)
        blocks.clear()
        id_ = source.header.id or fetched.path.stem.encode(errors="replace").decode()
        yield ScoredRun(
            project=Named(id=id_, name=source.header.name or id_),
            run=Run(id=None, created_at=datetime.now(UTC), options=options),
            header=source.header,
            counts=merged,
            load_block=lambda index: scorer.join(source.read_block(index)),
        )


def _read(labeler: str, address: str, options: Options) -> Predictions:
    with fetch(address, root=None) as fetched:
        return read_predictions(labeler, fetched.path, options, fetched.name)


def _count_blocks(source: Source, scorer: Scorer) -> Iterator[Counts]:
    global _inherited
    _inherited = source, scorer
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    processes = min(cores, source.blocks // _BLOCKS_PER_PROCESS)
    if processes < 2:
        yield from map(_count_block, range(source.blocks))
        return
    # Frozen, what the processes inherit is never copied by their garbage collectors.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), gc.freeze)
    try:
        yield from pool.map(_count_block, range(source.blocks))
    finally:
        pool.shutdown(cancel_futures=True)


def _count_block(index: int) -> Counts:
    source, scorer = _inherited
    return scorer.count(source.read_block(index))
