"""The items that one of two labelers got right and the other wrong."""

import numpy as np

from labelscore.analysis.item_details import Describer, by_block, extent
from labelscore.labels.arrays import Ints, starts_of
from labelscore.models.findings import Item, Items
from labelscore.scoring.pairs import NO_SPAN, RowPairs, SpanPairs
from labelscore.scoring.scored_run import BlockPairs, ScoredRun
from labelscore.scoring.selection import Selection


def only_right(
    scored_run: ScoredRun, selection: Selection, codes: list[int], offset: int, limit: int
) -> list[Items]:
    """For each of the two, a page of the other's errors on items that this one got right."""
    counts, describer = scored_run.counts, Describer(scored_run)
    shared = np.bincount(counts.version_document[selection.versions], None, len(counts.documents))
    totals = [0, 0]
    pages: list[list[Item]] = [[], []]
    for parts in by_block(scored_run, selection):
        for side, (right, wrong) in enumerate([codes, codes[::-1]]):
            chosen = [_errors(part, right, wrong, shared) for part in parts]
            first = offset - totals[side]
            pages[side] += describer.page(parts, chosen, first, first + limit)
            totals[side] += sum(map(len, chosen))
    return [
        Items(total=total, offset=offset, items=items)
        for total, items in zip(totals, pages, strict=True)
    ]


def _errors(part: BlockPairs, right: int, wrong: int, given_to: Ints) -> Ints:
    pairs = part.pairs
    both = part.selected & (given_to[part.document] == 2)
    correct = pairs.truth == pairs.predicted
    own, errors = both & (part.labeler == right), both & (part.labeler == wrong) & ~correct
    if isinstance(pairs, RowPairs):
        row = starts_of(part.block.rows)[part.document - part.first_document] + pairs.row
        return np.flatnonzero(errors & np.isin(row, row[own & correct]))
    assert isinstance(pairs, SpanPairs)
    chosen = errors & np.isin(pairs.truth_span, pairs.truth_span[own & correct])

    # Where the reviewer marked nothing, whoever marked nothing is right.
    spurious = ((own | errors) & (pairs.truth_span == NO_SPAN)).nonzero()[0]
    places = np.stack([part.document[spurious], *extent(part, spurious)], axis=1)
    _, place = np.unique(places, axis=0, return_inverse=True)
    chosen[spurious[~np.isin(place, place[own[spurious]])]] = True
    return np.flatnonzero(chosen)
