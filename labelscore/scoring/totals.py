"""Adding up the counts that a selection keeps, by labeler and by document."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask, ranges, run_starts, sum_by_slot
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.scores import Cells, join_cells, no_sums
from labelscore.scoring.selection import Selection
from labelscore.scoring.targets import Target
from labelscore.scoring.teams import TeamCells, cells_by_team, labeler_hashes

# Entries added up at a time: few enough to stay in the processor's cache.
_BATCH = 1 << 16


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


def add_up(targets: list[Target], selection: Selection) -> tuple[Totals, Floats]:
    """Add up a selection by labeler, and compute the sums for each document's scores."""
    counts = selection.counts
    labelers = len(counts.labelers)
    by_document = no_sums(len(counts.documents))
    cells = {
        index: cells_by_labeler(
            targets[index],
            counts,
            counts.matrices[index],
            selection.versions,
            by_document if targets[index].in_headline else None,
        )
        for index in selection.targets
    }

    hashes = labeler_hashes(counts.labelers)
    by_team = {
        index: _cells_by_team(
            targets[index], selection, counts.matrices[index], cells[index], hashes
        )
        for index in selection.targets
        if targets[index].in_headline
    }

    def coverage(reviewed: Ints, given: Ints) -> Coverage:
        labeler = counts.version_labeler[selection.versions]
        return Coverage(
            np.array([reviewed[selection.documents].sum(dtype=np.float64)]),
            sum_by_slot(labeler, given[selection.versions], labelers),
        )

    by_target = {
        index: coverage(matrix.reviewed, matrix.given)
        for index in selection.targets
        if (matrix := counts.matrices[index]).reviewed is not None and matrix.given is not None
    }
    # A document filter drops the labelers that it does not concern, unless they are named.
    listed = selection.labelers
    if selection.filters.document and not selection.filters.labeler:
        listed = np.bincount(counts.version_labeler[selection.versions], minlength=labelers) > 0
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


def _cells_by_team(
    target: Target, selection: Selection, matrix: MatrixCounts, selected: Cells, hashes: Ints
) -> TeamCells:
    """List every labeler's cells on the selected documents by team. `selected` has some already."""
    counts = selection.counts
    document, labeler = counts.version_document, counts.version_labeler
    versions = selection.documents[document]
    reviewed = counts.items if matrix.reviewed is None else matrix.reviewed
    given = counts.version_items if matrix.given is None else matrix.given
    had = sum_by_slot(labeler, given * versions, len(hashes))
    if np.isin(had, (0, reviewed[selection.documents].sum(dtype=np.int64))).all():
        # Whoever had an item had them all, so there is one team and the cells by labeler will do.
        parts = [selected]
        if (unselected := versions & ~selection.versions).any():
            parts.append(cells_by_labeler(target, counts, matrix, unselected))
        cells = join_cells(parts)
        return TeamCells(hashes[had > 0].sum(keepdims=True), np.zeros_like(cells.group), cells)
    is_whole = (given > 0) & (given == reviewed[document])
    found = cells_by_team(matrix, document, hashes[labeler], is_whole, versions)
    return found._replace(cells=found.cells._replace(group=labeler[found.cells.group]))


def cells_by_labeler(
    target: Target,
    counts: Counts,
    matrix: MatrixCounts,
    versions: Mask,
    by_document: Floats | None = None,
) -> Cells:
    """Add up these versions' cells by labeler, and each document's sums into `by_document`."""
    labelers, classes = len(counts.labelers), target.size(matrix.found)
    parts = []
    for batch, cells in _batches(counts, matrix, versions):
        if by_document is not None:
            document = counts.version_document[batch]
            documents = document[run_starts(document)]
            group = documents.searchsorted(document).take(cells.group)
            by_document[:, documents] += target.sums(
                matrix.found, cells._replace(group=group), len(documents)
            )
        labeler = counts.version_labeler[batch].take(cells.group)
        parts.append(cells._replace(group=labeler).added_up(labelers, classes))
    return parts[0] if len(parts) == 1 else join_cells(parts).added_up(labelers, classes)


def _batches(counts: Counts, matrix: MatrixCounts, selected: Mask) -> Iterator[tuple[Ints, Cells]]:
    """The selected versions and their entries, in batches of whole documents.

    An entry's group is its version's place in the batch.
    """
    if not len(matrix.version):
        return
    versions, columns = selected.nonzero()[0], (matrix.truth, matrix.predicted, matrix.count)
    if len(matrix.version) <= _BATCH and len(versions) == len(selected) <= _BATCH:
        yield versions, Cells._make(one.astype(np.int64) for one in (matrix.version, *columns))
        return
    versions = versions[versions <= matrix.version[-1]]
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
        group = np.arange(last - first).repeat(sizes)
        yield versions[first:last], Cells(group, *(c[taken].astype(np.int64) for c in columns))
