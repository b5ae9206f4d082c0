"""What went wrong? The items behind a cell, or behind all the cells off the diagonal."""

from dataclasses import replace

import numpy as np

from labelscore.analysis.describer import Describer, by_block, classes_of
from labelscore.analysis.span_errors import KINDS, by_overlap, kinds_of
from labelscore.errors import InputError, quote, suggest
from labelscore.labels.arrays import Ints, Mask
from labelscore.labels.block import EMPTY
from labelscore.labels.names import Names
from labelscore.models.findings import Item, Items, SpanError
from labelscore.models.results import Filters
from labelscore.report.wording import EMPTY_CLASS
from labelscore.scoring.axes import NO_CLASS
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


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

    A class is an id or a name, or "" for the empty one. `kind` keeps the span errors of one kind.
    """
    selection = scored_run.selector.select(filters)
    cells = _Cells(scored_run, selection, truth, predicted)
    if kind:
        return _list_kind(scored_run, selection, cells, kind, offset, limit)

    # The counts say which documents the page lies in, so only their blocks are loaded.
    sizes = _count_by_document(scored_run, selection, cells)
    ends = sizes.cumsum()
    total = int(sizes.sum())
    first, last = min(offset, total), min(offset + limit, total)
    on_page = (np.minimum(ends, last) > np.maximum(ends - sizes, first)) & (sizes > 0)
    passed = int(sizes[: on_page.argmax()].sum()) if on_page.any() else 0
    describer, items = Describer(scored_run), []
    for parts in by_block(scored_run, replace(selection, documents=on_page)):
        chosen = [
            (part.selected & cells.hold(part.matrix, part.pairs.truth, part.pairs.predicted))
            for part in parts
        ]
        indexes = [mask.nonzero()[0] for mask in chosen]
        items += describer.page(parts, indexes, first - passed, last - passed)
        passed += sum(map(len, indexes))
    return Items(total=total, offset=offset, items=items)


def count_labels(scored_run: ScoredRun, filters: Filters) -> int:
    """How many labels the filters select, right or wrong."""
    selection = scored_run.selector.select(filters)
    matrices = (scored_run.counts.matrices[index] for index in selection.matrices)
    return sum(int(one.count[selection.versions[one.version]].sum()) for one in matrices)


class _Cells:
    """The cells asked for, in each selected matrix."""

    def __init__(
        self, scored_run: ScoredRun, selection: Selection, truth: str | None, predicted: str | None
    ) -> None:
        self._truth = _find_class(scored_run, selection, truth)
        self._predicted = _find_class(scored_run, selection, predicted)

    def name(self, matrix: int, truth: Ints, predicted: Ints) -> Mask:
        """Which pairs have the classes named."""
        named = np.ones(len(truth), np.bool_)
        for codes, found in ((self._truth, truth), (self._predicted, predicted)):
            if codes is not None:
                named &= found == codes[matrix]
        return named

    def hold(self, matrix: int, truth: Ints, predicted: Ints) -> Mask:
        """Which pairs are listed: those named, and unless one cell is named, only the errors."""
        named = self.name(matrix, truth, predicted)
        if self._truth is None or self._predicted is None:
            named &= truth != predicted
        return named


def _find_class(
    scored_run: ScoredRun, selection: Selection, value: str | None
) -> dict[int, int] | None:
    """The class's code in each matrix. It must be in at least one."""
    if value is None:
        return None
    codes, known = {}, []
    for matrix in selection.matrices:
        ids, names = classes_of(scored_run, matrix)
        # A hierarchical option also goes by its own name, without its path.
        leaves = (name.rpartition(" > ")[2] for name in names)
        code = Names("class", ids, names, leaves).find(value)
        codes[matrix] = NO_CLASS if code is None else code
        known += names[1:]
    if any(code != NO_CLASS for code in codes.values()):
        return codes
    if value in ("", EMPTY_CLASS):
        return dict.fromkeys(codes, EMPTY)
    raise InputError(f"Unknown class {quote(value)}. {suggest(value, known)}")


def _count_by_document(scored_run: ScoredRun, selection: Selection, cells: _Cells) -> Ints:
    counts = scored_run.counts
    sizes = np.zeros(len(counts.documents), np.int64)
    for index in selection.matrices:
        matrix = counts.matrices[index]
        held = selection.versions[matrix.version] & cells.hold(
            index, matrix.truth, matrix.predicted
        )
        documents = counts.version_document[matrix.version[held]]
        sizes += np.bincount(documents, matrix.count[held], len(sizes)).astype(np.int64)
    return sizes


def _list_kind(
    scored_run: ScoredRun,
    selection: Selection,
    cells: _Cells,
    kind: SpanError,
    offset: int,
    limit: int,
) -> Items:
    """The counts do not hold the kind of an error, so this reads every selected block."""
    selection, options = by_overlap(scored_run, selection)
    if not selection.matrices:
        raise InputError("Only spans have kinds of error, and no label set is selected.")
    describer, total = Describer(scored_run), 0
    items: list[Item] = []
    for parts in by_block(scored_run, selection, options):
        chosen = [
            (
                part.selected
                & (kinds_of(part.pairs) == KINDS.index(kind))
                & cells.name(part.matrix, part.pairs.truth, part.pairs.predicted)
            ).nonzero()[0]
            for part in parts
        ]
        items += describer.page(parts, chosen, offset - total, offset + limit - total)
        total += sum(map(len, chosen))
    return Items(total=total, offset=offset, items=items)
