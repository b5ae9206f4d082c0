"""The items that one of two labelers got right and the other wrong."""

import numpy as np

from labelscore.analysis.chunks import block_rows
from labelscore.analysis.overlaps import SpanRanges, overlap_options, same_edges
from labelscore.analysis.pair_page import PairPage
from labelscore.analysis.portions import pairs_in_portions
from labelscore.labels.arrays import Ints, Mask
from labelscore.models.findings import Items
from labelscore.options import Match
from labelscore.scoring.pairs import NO_SPAN, RowPairs, SpanPairs
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


def only_right(
    scored_run: ScoredRun, selection: Selection, codes: list[int], offset: int, limit: int
) -> list[Items]:
    """List, for each of two labelers, a page of the other's errors on items that they got right."""
    counts = scored_run.counts
    given_to = np.bincount(counts.version_document[selection.versions], None, len(counts.documents))
    match = scored_run.run.options.match
    pages = [PairPage(scored_run, offset, limit) for _ in codes]
    for portion, parts in pairs_in_portions(scored_run, selection, overlap_options(scored_run)):
        shared = given_to[portion.documents] == 2
        for page, (right, wrong) in zip(pages, [codes, codes[::-1]], strict=True):
            page.add(portion, parts, [_errors(part, right, wrong, shared, match) for part in parts])
    return [Items(total=page.total, offset=offset, items=page.items()) for page in pages]


def _errors(part: BlockPairs, right: int, wrong: int, shared: Mask, match: Match) -> Ints:
    """Find the pairs where labeler `wrong` erred and `right` did not, in the `shared` documents."""
    pairs = part.pairs
    both = part.selected & shared[part.document]
    own, other = both & (part.labeler == right), both & (part.labeler == wrong)
    correct = pairs.truth == pairs.predicted
    if isinstance(pairs, RowPairs):
        row = block_rows(part)
        return np.flatnonzero(other & ~correct & np.isin(row, row[own & correct]))
    assert isinstance(pairs, SpanPairs)
    if match == "exact":
        correct &= same_edges(pairs)
    chosen = other & ~correct & np.isin(pairs.truth_span, pairs.truth_span[own & correct])

    # A span that overlaps none of the reviewer's is an error for only one if the other kept clear.
    invented = np.flatnonzero(other & (pairs.truth_span == NO_SPAN))
    marked = np.concatenate([pairs.truth_span[own], pairs.predicted_span[own]])
    documents = np.tile(part.document[own], 2)
    taken = SpanRanges.of(pairs, marked[marked != NO_SPAN], documents[marked != NO_SPAN])
    extra = SpanRanges.of(pairs, pairs.predicted_span[invented], part.document[invented])
    chosen[invented[extra.find_overlapping(taken) == NO_SPAN]] = True
    return np.flatnonzero(chosen)
