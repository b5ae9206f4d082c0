"""Is the ground truth wrong? Items where most labelers agree against the reviewer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelscore.analysis.item_details import Describer, extent
from labelscore.labels.arrays import Ints, Mask, concatenate, ints
from labelscore.labels.block import EMPTY
from labelscore.models.findings import Suspect, Suspects
from labelscore.models.results import Filters
from labelscore.scoring.pairs import NO_SPAN, SpanPairs
from labelscore.scoring.scored_run import BlockPairs, ScoredRun
from labelscore.scoring.selection import Selection


class _Majorities(NamedTuple):
    """One entry for each suspect of one matrix in one block."""

    # The agreeing pairs are `pairs[first : first + agreeing]`.
    pairs: Ints
    first: Ints
    agreeing: Ints
    labelers: Ints
    with_reviewer: Ints


def list_suspects(
    scored_run: ScoredRun, filters: Filters, *, offset: int = 0, limit: int = 50
) -> Suspects:
    """At least two agree, and they are more than half of those who had the item.

    The strongest has the largest lead of those who agree over all the others.
    """
    selection = _voters(scored_run, scored_run.selector.select(filters))
    keys = [
        _sort_keys(part, _majorities(scored_run, selection, part))
        for part in scored_run.pairs(selection)
    ]
    if not keys:
        return Suspects(total=0, offset=offset, items=[])
    columns = [concatenate(column) for column in zip(*keys, strict=True)]
    *_, document, matrix, index = columns
    page = np.lexsort(columns[::-1])[offset : offset + limit]

    # The page's blocks are read again, since holding every block until now could take any memory.
    on_page = np.zeros_like(selection.documents)
    on_page[document[page]] = True
    describer, suspects = Describer(scored_run), {}
    for part in scored_run.pairs(replace(selection, documents=on_page)):
        within = document[page] - part.first_document
        here = (within >= 0) & (within < len(part.block.documents)) & (matrix[page] == part.matrix)
        if here.any():
            found = _majorities(scored_run, selection, part)
            for place in here.nonzero()[0].tolist():
                suspects[place] = _describe(describer, part, found, index[page[place]])
    return Suspects(total=len(index), offset=offset, items=[suspects[n] for n in sorted(suspects)])


def _voters(scored_run: ScoredRun, selection: Selection) -> Selection:
    """Those with no label in the whole project would all agree that everything is empty."""
    counts = scored_run.counts
    active = ints(id_ in counts.active for id_ in counts.labelers).astype(np.bool_)
    return replace(
        selection,
        labelers=selection.labelers & active,
        versions=selection.versions & active[counts.version_labeler],
    )


def _majorities(scored_run: ScoredRun, selection: Selection, part: BlockPairs) -> _Majorities:
    at = (selection.documents[part.document] & selection.labelers[part.labeler]).nonzero()[0]
    document, truth, predicted = part.document[at], part.pairs.truth[at], part.pairs.predicted[at]
    start, end = extent(part, at)
    item = [document, start]
    if isinstance(part.pairs, SpanPairs):
        # An item is one of the reviewer's spans, or a position and class that they did not mark.
        span = part.pairs.truth_span[at]
        unmarked = span == NO_SPAN
        item = [
            document,
            np.where(unmarked, start, part.pairs.start[span]),
            np.where(unmarked, end, part.pairs.end[span]),
            np.where(unmarked, -predicted, truth),
        ]
    order = np.lexsort([part.labeler[at], predicted, *item[::-1]])
    at, document, truth, predicted = (column[order] for column in (at, document, truth, predicted))
    new_item = _changes([column[order] for column in item])
    first = (new_item | _changes([predicted])).nonzero()[0]
    agreeing = np.diff(first, append=len(at))
    number = new_item.cumsum() - 1
    labelers = np.bincount(number)[number[first]]
    with_reviewer = np.bincount(number, truth == predicted).astype(np.int64)[number[first]]
    if isinstance(part.pairs, SpanPairs):
        given = np.bincount(scored_run.counts.version_document[selection.versions])
        labelers = given[document[first]]
        # Whoever did not mark a span that the reviewer did not mark sides with the reviewer.
        with_reviewer = np.where(truth[first] == EMPTY, labelers - agreeing, with_reviewer)
    keep = (truth[first] != predicted[first]) & (agreeing >= 2) & (2 * agreeing > labelers)
    return _Majorities(at, first[keep], agreeing[keep], labelers[keep], with_reviewer[keep])


def _changes(columns: list[Ints]) -> Mask:
    """Where any column differs from the entry before."""
    changes = np.zeros(len(columns[0]), np.bool_)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return changes


def _sort_keys(part: BlockPairs, found: _Majorities) -> tuple[Ints, ...]:
    """At an equal lead, labels come before empties: leaving something out is easy to share."""
    at = found.pairs[found.first]
    return (
        found.labelers - 2 * found.agreeing,
        found.with_reviewer,
        (part.pairs.predicted[at] == EMPTY).astype(np.int8),
        part.document[at],
        np.full(len(at), part.matrix),
        np.arange(len(at)),
    )


def _describe(describer: Describer, part: BlockPairs, found: _Majorities, index: int) -> Suspect:
    agreeing = found.pairs[found.first[index] :][: found.agreeing[index]]
    at = agreeing[0]
    return Suspect(
        **describer.place(part, at),
        truth=describer.class_(part.matrix, part.pairs.truth[at]),
        suggested=describer.class_(part.matrix, part.pairs.predicted[at]),
        agreeing=[describer.labelers[code] for code in part.labeler[agreeing]],
        labelers=int(found.labelers[index]),
        with_reviewer=int(found.with_reviewer[index]),
    )
