"""Adding up the counts that a selection keeps, by labeler and by document."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask, ranges, sum_by_slot
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.headline import Headline
from labelscore.scoring.scores import Cells, join_cells, no_sums
from labelscore.scoring.selection import Selection
from labelscore.scoring.targets import Target
from labelscore.scoring.teams import TeamCells, cells_by_team, labeler_hashes

# Entries added up at a time: few enough to stay in the processor's cache.
_BATCH = 1 << 16
# Matrices are scored together up to this many entries, where the calls to NumPy are the cost.
_TOGETHER = 1 << 12


@dataclass(frozen=True)
class Coverage:
    """How many items each slice has reviewed, and how many of them each entry was given."""

    reviewed: Floats
    given: Floats

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(self.reviewed + other.reviewed, self.given + other.given)


@dataclass(frozen=True)
class Totals:
    """A selection's counts by entry, which is one labeler in one slice.

    Without `--by` there is one slice, of all the selected items.
    """

    slices: int
    # For each entry, in order of slice and labeler.
    slice: Ints
    labeler: Ints
    # Whether a result shows the entry. The others have no cells, and only make up the pool.
    listed: Mask
    # The cells of each selected confusion matrix, also of labelers who are not selected.
    by_team: Mapping[int, TeamCells]
    coverage: Coverage
    # By the index of each selected target. A cell's group is its entry.
    cells: Mapping[int, Cells]
    target_coverage: Mapping[int, Coverage]


def selected_coverage(
    selection: Selection, whole: Coverage, by_target: Mapping[int, Coverage]
) -> Coverage:
    """Choose the coverage of the targets that the filters name, or else the project's."""
    if not (selection.names_targets and by_target):
        return whole
    first, *others = (by_target[index] for index in selection.matrices)
    return sum(others, first)


class DocumentSums:
    """The sums behind the scores of the selected documents that a selected labeler was given."""

    def __init__(self, selection: Selection) -> None:
        self._version_document = selection.counts.version_document
        is_listed = np.bincount(self._version_document[selection.versions]) > 0
        self.documents = is_listed.nonzero()[0]
        # It has a column for each of `documents`.
        self.sums = no_sums(len(self.documents))
        self._columns = is_listed.cumsum() - 1

    def add(self, headline: Headline, by_matrix: Sequence[Cells]) -> None:
        """Add a batch of whole documents from each matrix. A cell's group is its version."""
        cells = headline.join(by_matrix)
        if not len(cells.group):
            return
        column = self._columns[self._version_document[cells.group]]
        first, end = int(column.min()), int(column.max()) + 1
        column -= first
        tallies = headline.tally(cells.regrouped(column), end - first)
        # They are added one by one, so that no last digit depends on which were scored together.
        for sums in headline.sums_by_matrix(tallies, end - first).swapaxes(0, 1):
            self.sums[:, first:end] += sums


def add_up(targets: list[Target], selection: Selection) -> tuple[Totals, DocumentSums]:
    """Add up a selection by labeler, and compute the sums for each document's scores."""
    counts = selection.counts
    labelers = len(counts.labelers)
    cells, by_document = _add_up_cells(targets, selection)
    version_labeler = counts.version_labeler[selection.versions]

    def coverage(reviewed: Ints, given: Ints) -> Coverage:
        return Coverage(
            reviewed[selection.documents].sum(dtype=np.float64, keepdims=True),
            sum_by_slot(version_labeler, given[selection.versions], labelers),
        )

    by_target = {
        index: coverage(matrix.reviewed, matrix.given)
        for index in selection.targets
        if (matrix := counts.matrices[index]).reviewed is not None and matrix.given is not None
    }
    teams = _Teams(selection)
    by_team = {
        index: teams.cells(targets[index], counts.matrices[index], cells[index])
        for index in selection.targets
        if targets[index].in_headline
    }
    # A document filter drops the labelers that it does not concern, unless they are named.
    listed = selection.labelers
    if selection.filters.document and not selection.filters.labeler:
        listed = np.bincount(version_labeler, minlength=labelers) > 0
    totals = Totals(
        slices=1,
        slice=np.zeros(labelers, np.int64),
        labeler=np.arange(labelers),
        listed=listed,
        by_team=by_team,
        coverage=selected_coverage(
            selection, coverage(counts.items, counts.version_items), by_target
        ),
        cells=cells,
        target_coverage=by_target,
    )
    return totals, by_document


def cells_by_labeler(target: Target, counts: Counts, matrix: MatrixCounts, versions: Mask) -> Cells:
    """Add up these versions' cells by labeler."""
    classes = target.size(matrix.found)
    parts = [_by_labeler(counts, cells, classes) for cells in _batches(counts, matrix, versions)]
    return _merged(counts, parts, classes)


def _add_up_cells(
    targets: list[Target], selection: Selection
) -> tuple[dict[int, Cells], DocumentSums]:
    """Add up each selected target by labeler and by document, in one reading of its counts."""
    counts, by_document = selection.counts, DocumentSums(selection)
    cells = {
        index: cells_by_labeler(targets[index], counts, counts.matrices[index], selection.versions)
        for index in selection.targets
        if not targets[index].in_headline
    }
    for indexes in _scored_together(counts, [at for at in selection.targets if at not in cells]):
        headline = Headline(targets, counts, indexes)
        sizes = [targets[index].size(counts.matrices[index].found) for index in indexes]
        batches = [_batches(counts, counts.matrices[at], selection.versions) for at in indexes]
        by_batch = []
        # Holding on to a tuple from `zip` would keep an earlier batch in memory.
        for by_matrix in map(list, zip(*batches, strict=True)):
            by_document.add(headline, by_matrix)
            by_batch.append(list(map(partial(_by_labeler, counts), by_matrix, sizes)))
        for index, classes, *parts in zip(indexes, sizes, *by_batch, strict=True):
            cells[index] = _merged(counts, parts, classes)
    return {index: cells[index] for index in selection.targets}, by_document


def _scored_together(counts: Counts, indexes: list[int]) -> Iterator[list[int]]:
    """Group neighbouring small matrices. One that takes more than a batch is always alone."""
    together: list[int] = []
    entries = 0
    for index in indexes:
        # A matrix takes room for each document, even where it has no entry.
        size = max(len(counts.matrices[index].version), len(counts.documents))
        if together and entries + size > min(_TOGETHER, _BATCH):
            yield together
            together, entries = [], 0
        together.append(index)
        entries += size
    if together:
        yield together


def _by_labeler(counts: Counts, by_version: Cells, classes: int) -> Cells:
    labeler = counts.version_labeler[by_version.group]
    return by_version.regrouped(labeler).added_up(len(counts.labelers), classes)


def _merged(counts: Counts, parts: list[Cells], classes: int) -> Cells:
    if len(parts) == 1:
        return parts[0]
    return join_cells(parts).added_up(len(counts.labelers), classes)


class _Teams:
    """Lists every labeler's cells on the selected documents by team, selected labeler or not."""

    def __init__(self, selection: Selection) -> None:
        self._counts, self._documents = selection.counts, selection.documents
        self._hashes = labeler_hashes(self._counts.labelers)
        self._versions = selection.documents[self._counts.version_document]
        unselected = self._versions & ~selection.versions
        self._unselected = unselected if unselected.any() else None

    def cells(self, target: Target, matrix: MatrixCounts, selected: Cells) -> TeamCells:
        """List the cells of one matrix. `selected` has those of the selected labelers already."""
        counts, hashes = self._counts, self._hashes
        document, labeler = counts.version_document, counts.version_labeler
        reviewed = counts.items if matrix.reviewed is None else matrix.reviewed
        given = counts.version_items if matrix.given is None else matrix.given
        had = sum_by_slot(labeler, given * self._versions, len(hashes))
        if set(had.tolist()) <= {0, int(reviewed[self._documents].sum(dtype=np.int64))}:
            # Whoever had an item had them all, so there is one team.
            cells = selected
            if self._unselected is not None:
                others = cells_by_labeler(target, counts, matrix, self._unselected)
                cells = join_cells([selected, others])
            team = np.zeros(len(cells.group), np.int64)
            return TeamCells(hashes[had > 0].sum(keepdims=True), team, cells)
        is_whole = (given > 0) & (given == reviewed[document])
        found = cells_by_team(matrix, document, hashes[labeler], is_whole, self._versions)
        return found._replace(cells=found.cells.regrouped(labeler[found.cells.group]))


def _batches(counts: Counts, matrix: MatrixCounts, selected: Mask) -> Iterator[Cells]:
    """The entries of the selected versions, in batches of whole documents.

    An entry's group is its version. A matrix of up to `_BATCH` entries gives exactly one batch.
    """
    columns = (matrix.version, matrix.truth, matrix.predicted, matrix.count)
    if len(matrix.version) <= _BATCH and np.count_nonzero(selected) == len(selected):
        yield Cells(*[column.astype(np.int64) for column in columns])
        return
    versions = selected[: int(matrix.version[-1]) + 1 if len(matrix.version) else 0].nonzero()[0]
    if not len(versions):
        yield join_cells([])
        return
    needles = versions.astype(matrix.version.dtype)
    firsts = matrix.version.searchsorted(needles)
    lengths = matrix.version.searchsorted(needles, "right") - firsts
    documents = counts.version_document[versions]
    filled = lengths.cumsum().searchsorted(np.arange(_BATCH, lengths.sum(), _BATCH))
    cuts = {0, *documents.searchsorted(documents[filled]).tolist(), len(versions)}
    for first, last in pairwise(sorted(cuts)):
        starts, sizes = firsts[first:last], lengths[first:last]
        taken: slice | Ints = slice(starts[0], starts[-1] + sizes[-1])
        if sizes.sum() < starts[-1] + sizes[-1] - starts[0]:
            taken = ranges(starts, sizes)
        yield Cells(*[column[taken].astype(np.int64) for column in columns])
