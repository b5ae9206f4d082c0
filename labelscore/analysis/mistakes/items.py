"""What went wrong? The items behind a cell, or behind all the cells off the diagonal."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from labelscore.analysis.classes import find_class
from labelscore.analysis.describer import Describer, by_block
from labelscore.analysis.mistakes.span_errors import KINDS, by_overlap, kinds_of
from labelscore.analysis.pair_page import PairPage
from labelscore.analysis.portions import pairs_in_portions
from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, Mask
from labelscore.models.findings import Item, Items, SpanError
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# Given a matrix and the two class codes of some pairs, it says which of them to list.
CellChoice = Callable[[int, Ints, Ints], Mask]


def list_items(
    scored_run: ScoredRun,
    filters: Filters,
    *,
    truth: str | None = None,
    predicted: str | None = None,
    kind: SpanError | None = None,
    offset: int = 0,
    limit: int = 50,
) -> Items:
    """List a page of errors, or of one cell's items if both `truth` and `predicted` are given.

    A class is an id or a name, or "" for the empty one. With several answers, `truth` alone gives
    the rows where the class was missed, and `predicted` alone those where it was extra. `kind`
    keeps the span errors of one kind.
    """
    selection = scored_run.selector.select(filters)
    named = _NamedClasses(scored_run, selection, truth, predicted)
    if kind:
        return _list_kind(scored_run, selection, named.match, kind, offset, limit)
    return list_cells(scored_run, selection, named.choose, offset, limit)


def list_cells(
    scored_run: ScoredRun, selection: Selection, choose: CellChoice, offset: int, limit: int
) -> Items:
    """List a page of the chosen cells' items. Only the blocks that the page lies in are loaded."""
    sizes = _count_by_document(selection, choose)
    ends = sizes.cumsum()
    total = int(sizes.sum())
    first, last = min(offset, total), min(offset + limit, total)
    on_page = (np.minimum(ends, last) > np.maximum(ends - sizes, first)) & (sizes > 0)
    if not on_page.any():
        return Items(total=total, offset=offset, items=[])
    first_document = int(on_page.argmax())
    page = PairPage(scored_run, first - int(sizes[:first_document].sum()), last - first)
    for portion, parts in pairs_in_portions(scored_run, replace(selection, documents=on_page)):
        chosen = [
            np.flatnonzero(
                part.selected & choose(part.matrix, part.pairs.truth, part.pairs.predicted)
            )
            for part in parts
        ]
        page.add(portion, parts, chosen)
        # No later piece of a table can then hold an earlier item.
        if page.ends_within(first_document, selection.matrices[0]):
            break
    return Items(total=total, offset=offset, items=page.items())


def count_labels(selection: Selection) -> int:
    """Count the labels that a selection compares, right or wrong."""
    matrices = (selection.counts.matrices[index] for index in selection.matrices)
    return sum(int(one.count[selection.versions[one.version]].sum()) for one in matrices)


class _NamedClasses:
    """The classes that `--truth` and `--predicted` name, as a test of pairs of labels."""

    def __init__(
        self, scored_run: ScoredRun, selection: Selection, truth: str | None, predicted: str | None
    ) -> None:
        self._sides = [
            None if value is None else find_class(scored_run, selection.matrices, value)
            for value in (truth, predicted)
        ]

    def match(self, matrix: int, truth: Ints, predicted: Ints) -> Mask:
        """Mark the pairs that have the named classes."""
        matches = np.ones(len(truth), np.bool_)
        for side, codes in zip(self._sides, (truth, predicted), strict=True):
            if side is not None:
                matches &= side[matrix].codes[codes] if matrix in side else False
        return matches

    def choose(self, matrix: int, truth: Ints, predicted: Ints) -> Mask:
        """Mark the pairs to list. Unless one class is named for both sides, they are errors."""
        named = [side[matrix].class_ for side in self._sides if side and matrix in side]
        if len(named) == 2 and named[0] == named[1]:
            return self.match(matrix, truth, predicted)
        is_error: Mask = truth != predicted
        for side, other in zip(self._sides, (predicted, truth), strict=True):
            # With several answers, two sets can differ and still both hold the class.
            if side and matrix in side:
                is_error &= ~side[matrix].codes[other]
        return is_error & self.match(matrix, truth, predicted)


def _count_by_document(selection: Selection, choose: CellChoice) -> Ints:
    counts = selection.counts
    sizes = np.zeros(len(counts.documents), np.int64)
    for index in selection.matrices:
        matrix = counts.matrices[index]
        held = selection.versions[matrix.version] & choose(index, matrix.truth, matrix.predicted)
        documents = counts.version_document[matrix.version[held]]
        sizes += np.bincount(documents, matrix.count[held], len(sizes)).astype(np.int64)
    return sizes


def _list_kind(
    scored_run: ScoredRun,
    selection: Selection,
    choose: CellChoice,
    kind: SpanError,
    offset: int,
    limit: int,
) -> Items:
    """List span errors of one kind. The counts do not hold kinds, so this reads every block."""
    selection, options = by_overlap(scored_run, selection)
    if not selection.matrices:
        raise InputError("Only spans have kinds of error, and no label set is selected.")
    describer, total = Describer(scored_run), 0
    items: list[Item] = []
    for parts in by_block(scored_run, selection, options):
        chosen = [
            np.flatnonzero(
                part.selected
                & (kinds_of(part.pairs) == KINDS.index(kind))
                & choose(part.matrix, part.pairs.truth, part.pairs.predicted)
            )
            for part in parts
        ]
        items += describer.page(parts, chosen, offset - total, offset + limit - total)
        total += sum(map(len, chosen))
    return Items(total=total, offset=offset, items=items)
