"""A run in portions, of which an analysis needs only one in memory at a time.

A large table has a portion for each of its pieces, and any other run is one portion. So an analysis
that adds up over portions serves both. Each item has all its labels in one portion.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from labelscore.analysis.describer import by_block
from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import Block
from labelscore.models.options import Options
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


class Portion(NamedTuple):
    """Some of a run's items. Classes and labelers have the run's codes, but documents do not."""

    # These two are only for loading the portion's labels. Their counts are the whole run's.
    run: ScoredRun
    selection: Selection
    # For each of its documents: the run's code, and how many rows it has in earlier portions.
    documents: Ints
    rows_before: Ints

    def in_run(self, document: Ints, row: Ints) -> tuple[Ints, Ints]:
        """Convert some of the portion's documents, and a row within each, to the run's numbers."""
        return self.documents[document], self.rows_before[document] + row


def portions(scored_run: ScoredRun, selection: Selection) -> Iterator[Portion]:
    """Yield a run's portions in order. A piece with no selected document is passed over."""
    if scored_run.load_pieces is None:
        documents = np.arange(len(scored_run.counts.documents))
        yield Portion(scored_run, selection, documents, np.zeros_like(documents))
        return
    for piece, documents, rows_before in placed_pieces(scored_run):
        if (selected := selection.documents[documents]).any():
            own = replace(selection, documents=selected)
            yield Portion(_run_of(piece, scored_run), own, documents, rows_before)


def pairs_in_portions(
    scored_run: ScoredRun, selection: Selection, options: Options | None = None
) -> Iterator[tuple[Portion, list[BlockPairs]]]:
    """Yield the pairs of each block or piece, as `by_block` does, with the portion it is in."""
    for portion in portions(scored_run, selection):
        for parts in by_block(portion.run, portion.selection, options):
            yield portion, parts


def placed_pieces(scored_run: ScoredRun) -> Iterator[tuple[Block, Ints, Ints]]:
    """Yield each piece of a large table, with the `documents` and `rows_before` of its portion."""
    assert scored_run.load_pieces is not None
    codes = {id_: code for code, id_ in enumerate(scored_run.counts.documents)}
    rows = np.zeros(len(codes), np.int64)
    for piece in scored_run.load_pieces():
        documents = ints(codes[id_] for id_ in piece.documents)
        yield piece, documents, rows[documents]
        rows[documents] += piece.rows


def _run_of(piece: Block, scored_run: ScoredRun) -> ScoredRun:
    """Make a view of the run whose only block is this piece."""
    counts = structs.replace(scored_run.counts, block_sizes=[len(piece.documents)])
    return replace(scored_run, counts=counts, load_block=lambda _: piece, load_pieces=None)
