"""Describing a few items whose positions are known, with only one block in memory at a time."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from labelscore.analysis.describer import Describer, InPiece
from labelscore.analysis.portions import placed_pieces
from labelscore.scoring.scored_run import ScoredRun


class Position(NamedTuple):
    """Where an item is in a run. For a question, `start` and `end` are the row, from 0."""

    document: int
    matrix: int
    start: int
    end: int


# A position, with the fields of its `Place`.
_Described = tuple[Position, dict[str, Any]]


def describe_places(
    scored_run: ScoredRun, describer: Describer, positions: Sequence[Position]
) -> dict[Position, dict[str, Any]]:
    """Build the fields of `Place` for each position. No block is loaded that they do not need."""
    find = _in_blocks if scored_run.load_pieces is None else _in_pieces
    return dict(find(scored_run, describer, set(positions))) if positions else {}


def _in_blocks(
    scored_run: ScoredRun, describer: Describer, wanted: set[Position]
) -> Iterator[_Described]:
    firsts = [0, *accumulate(scored_run.counts.block_sizes)]
    load_block = lru_cache(1)(scored_run.load_block)
    for position in sorted(wanted):
        index = bisect_right(firsts, position.document) - 1
        yield position, describer.place(load_block(index), firsts[index], *position)


def _in_pieces(
    scored_run: ScoredRun, describer: Describer, wanted: set[Position]
) -> Iterator[_Described]:
    # By document, with the next row last.
    waiting: defaultdict[int, list[Position]] = defaultdict(list)
    for position in sorted(wanted, key=lambda one: -one.start):
        waiting[position.document].append(position)

    @cache
    def pieces_by_document() -> Counter[str]:
        return Counter(id_ for piece, *_ in placed_pieces(scored_run) for id_ in piece.documents)

    for piece, documents, rows_before in placed_pieces(scored_run):
        for own, (document, before) in enumerate(
            zip(documents.tolist(), rows_before.tolist(), strict=True)
        ):
            rows, positions = int(piece.rows[own]), waiting.get(document, [])
            while positions and positions[-1].start < before + rows:
                position = positions.pop()
                # A row with no id goes by its document's, but only if no piece has another.
                is_alone = rows == 1 and not piece.contents[own].row_ids
                is_alone = is_alone and pieces_by_document()[piece.documents[own]] == 1
                row, within = position.start - before, InPiece(before, is_alone)
                yield position, describer.place(piece, 0, own, position.matrix, row, row, within)
        if not any(waiting.values()):
            return
