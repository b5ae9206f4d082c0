"""Wrapping functions of a stored run as computations, which the runner schedules and caches."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Concatenate, ParamSpec, TypeVar

from labelscore.analysis.review.unreviewed import count_unreviewed_rows
from labelscore.labels.block import Block
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.store import Store
from worker.web.runner import Checkpoint, Computation, Weight

P = ParamSpec("P")
T = TypeVar("T")

# A run within both of these is analysed in about a second.
_FEW_LABELS = 200_000
_FEW_LABELERS = 50
# An analysis holds one block at a time, and a table of any length is one block.
_LARGE_BLOCK_LABELS = 1_000_000


def from_labels(
    function: Callable[Concatenate[ScoredRun, P], T],
    scored_run: ScoredRun,
    /,
    *arguments: P.args,
    **keywords: P.kwargs,
) -> Computation[T]:
    """Wrap `function(scored_run, ...)`, which may load labels or resample.

    The function and its arguments are the cache key, so it must not be a lambda or a closure, and
    the arguments' `repr` must tell them apart. Progress is the share of the labels read.
    """
    blocks = len(scored_run.counts.block_sizes)

    def compute(checkpoint: Checkpoint) -> T:
        read: set[int] = set()

        def load_block(index: int) -> Block:
            checkpoint(len(read) / blocks)
            read.add(index)
            return scored_run.load_block(index)

        def load_pieces() -> Iterator[Block]:
            layout, pieces = scored_run.header.table_layout, scored_run.load_pieces
            assert layout is not None
            assert pieces is not None
            for done, piece in enumerate(pieces()):
                checkpoint(done / max(layout.pieces, 1))
                yield piece

        watched = replace(scored_run, load_block=load_block)
        if scored_run.load_pieces:
            watched = replace(watched, load_pieces=load_pieces)
        return function(watched, *arguments, **keywords)

    key = _key(function, scored_run, *arguments, **keywords)
    return Computation(key, compute, weight=_weight_of(scored_run))


def from_counts(
    function: Callable[Concatenate[ScoredRun, P], T],
    scored_run: ScoredRun,
    /,
    *arguments: P.args,
    **keywords: P.kwargs,
) -> Computation[T]:
    """Wrap a function that only adds up counts, so that it never waits behind heavy ones.

    The counts hold no slices, so a `where` filter or `by` falls back on `from_labels`.
    """
    if keywords.get("by") or any(isinstance(one, Filters) and one.where for one in arguments):
        return from_labels(function, scored_run, *arguments, **keywords)
    return Computation(
        _key(function, scored_run, *arguments, **keywords),
        lambda _: function(scored_run, *arguments, **keywords),
        weight="light",
    )


def with_versions(
    store: Store, scored_run: ScoredRun, names: Iterable[str]
) -> Computation[ScoredRun] | None:
    """Load the run with the earlier versions of models in `names`, or return None if none is."""
    labelers = scored_run.counts.labelers
    others = set(names) - {*labelers, *labelers.values()}
    if not (versions := sorted(one for one in others if "@" in one)):
        return None
    return Computation(
        _key(with_versions, scored_run, versions),
        lambda _: store.runs.load(scored_run.project.id, scored_run.run.id, versions),
        weight=_weight_of(scored_run),
        cache_seconds=0,
    )


def _weight_of(scored_run: ScoredRun) -> Weight:
    counts = scored_run.counts
    labels = sum(int(matrix.count.sum()) for matrix in counts.matrices)
    # A sample or an estimate reads the unreviewed rows too.
    labels += count_unreviewed_rows(scored_run) * len(counts.labelers)
    if labels > _LARGE_BLOCK_LABELS * len(counts.block_sizes):
        return "huge"
    # With no reviewer nothing is counted, so the size is not known.
    is_small = counts.has_reviewer and labels <= _FEW_LABELS
    return "light" if is_small and len(counts.labelers) <= _FEW_LABELERS else "heavy"


def _key(function: Hashable, /, *arguments: object, **keywords: object) -> Hashable:
    named = tuple((name, _identity(value)) for name, value in sorted(keywords.items()))
    return function, tuple(map(_identity, arguments)), named


def _identity(argument: object) -> Hashable:
    if isinstance(argument, ScoredRun):
        # A stored run never changes, but it can be loaded with earlier versions of its models.
        return argument.run.id, hash(tuple(argument.counts.labelers.items()))
    # Keys are kept with the results, and an argument can be large.
    return sha256(repr(argument).encode()).digest()
