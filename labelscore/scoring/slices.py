"""Counting a run's labels again by their items' metadata.

The stored counts hold no metadata, so that a field with many values costs nothing until it is
asked for. What is asked for is counted from the labels.
"""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Ints, Mask, concatenate, ints, starts_of
from labelscore.labels.block import Block
from labelscore.scoring.adding import add_counts
from labelscore.scoring.block_counter import count_block, count_items, count_target
from labelscore.scoring.counts import Counts
from labelscore.scoring.layout import BlockLayout, KeptItems, Slices
from labelscore.scoring.merge import join_matrices
from labelscore.scoring.metadata import Conditions, ItemFilter
from labelscore.scoring.scores import Cells, join_cells
from labelscore.scoring.selection import Selection
from labelscore.scoring.targets import FoundClasses, Target
from labelscore.scoring.teams import (
    TeamCells,
    add_team_cells,
    cells_by_team,
    is_divided,
    join_team_cells,
)
from labelscore.scoring.totals import Coverage, Totals, selected_coverage

# Slices add up their cells after every so many blocks.
_BLOCKS_KEPT = 16


def count_where(
    blocks: Iterable[Block],
    targets: list[Target],
    counts: Counts,
    found: list[FoundClasses],
    where: Conditions,
) -> tuple[Counts, Mask]:
    """A run's counts of only the items that meet the conditions, and the documents with any."""
    item_filter = ItemFilter(where)
    by_block, items, version_items, have_items = [], [], [], []
    for block in blocks:
        layout = BlockLayout(block, kept := item_filter.kept(block))
        assert kept is not None
        by_block.append([count_target(target, layout) for target in targets])
        reviewed, given = count_items(layout, targets, by_block[-1])
        items.append(reviewed)
        version_items.append(given)
        have_items.append(_with_kept_items(block, kept))
    item_filter.check_values()

    first_versions = starts_of(ints(map(len, version_items)))
    matrices = [
        whole if whole.fault else join_matrices(parts, first_versions, classes)
        for whole, classes, *parts in zip(counts.matrices, found, *by_block, strict=True)
    ]
    narrowed = replace(
        counts,
        items=concatenate(items),
        version_items=concatenate(version_items),
        matrices=matrices,
    )
    return narrowed, np.concatenate(have_items)


def count_pieces_where(
    pieces: Iterable[Block],
    targets: list[Target],
    counts: Counts,
    found: list[FoundClasses],
    where: Conditions,
) -> tuple[Counts, Mask]:
    """As `count_where`, for the pieces of a large table."""
    item_filter, have_items = ItemFilter(where), set[str]()

    def count(piece: Block) -> Counts:
        kept = item_filter.kept(piece)
        assert kept is not None
        have_items.update(compress(piece.documents, _with_kept_items(piece, kept)))
        return count_block(piece, targets, targets[0].options, counts.reading, kept)

    added = add_counts(map(count, pieces), targets)
    item_filter.check_values()
    matrices = [
        whole if whole.fault else join_matrices([own], ints([0]), classes)
        for whole, classes, own in zip(counts.matrices, found, added.matrices, strict=True)
    ]
    narrowed = replace(
        counts, items=added.items, version_items=added.version_items, matrices=matrices
    )
    return narrowed, np.array([id_ in have_items for id_ in counts.documents], np.bool_)


def _with_kept_items(block: Block, kept: KeptItems) -> Mask:
    documents = kept.documents.copy()
    documents[np.arange(len(documents)).repeat(block.rows)[kept.rows]] = True
    return documents


def add_missing_teams(
    blocks: Iterable[Block], targets: list[Target], counts: Counts, found: list[FoundClasses]
) -> None:
    """Count the teams of a run that was stored without them. Other runs load no block."""
    lacking = [
        index
        for index, matrix in enumerate(counts.matrices)
        if targets[index].in_headline and matrix.teams is None
        if matrix.reviewed is not None and matrix.given is not None
        if is_divided(matrix.reviewed[counts.version_document], matrix.given)
    ]
    if not lacking or len(counts.labelers) < 2:
        return
    by_block, sizes = [], []
    for layout in map(BlockLayout, blocks):
        by_block.append([count_target(targets[index], layout) for index in lacking])
        sizes.append(layout.groups)
    for index, *parts in zip(lacking, *by_block, strict=True):
        stored = counts.matrices[index]
        again = join_matrices(parts, starts_of(ints(sizes)), found[index])
        # Teams refer to the entries by their place, so those must be the same.
        columns = ("version", "truth", "predicted", "count")
        if all(np.array_equal(getattr(stored, name), getattr(again, name)) for name in columns):
            stored.teams = again.teams


class SliceCounter:
    """Adds up a selection's labels by labeler and by the value of one field, a block at a time."""

    def __init__(
        self, targets: list[Target], found: list[FoundClasses], selection: Selection, slices: int
    ) -> None:
        self._targets, self._found = targets, found
        self._selection, self._slices = selection, slices
        self._labelers = len(selection.counts.labelers)
        # Until the end, a group is a labeler's code times the number of slices, plus the slice.
        self._cells: dict[int, list[Cells]] = {index: [] for index in selection.targets}
        self._by_team: dict[int, list[TeamCells]] = {
            index: [] for index in selection.targets if targets[index].in_headline
        }
        self._items: dict[int | None, list[_Items]] = {
            key: [] for key in [None, *selection.targets]
        }

    def add(self, block: Block, labelers: Ints, kept: KeptItems | None, slices: Slices) -> None:
        """Count a block. `labelers` has the run's code for each of the block's labelers."""
        layout = BlockLayout(block, kept, slices)

        def run_wide(groups: Ints) -> Ints:
            labeler, slice_ = np.divmod(groups.astype(np.int64), slices.size)
            renumbered: Ints = labelers[labeler] * slices.size + slice_
            return renumbered

        def items(reviewed: Ints, given: Ints) -> _Items:
            groups = given.nonzero()[0]
            return _Items(reviewed, run_wide(groups), given[groups])

        matrices = {
            index: count_target(self._targets[index], layout) for index in self._selection.targets
        }
        for index, matrix in matrices.items():
            assert matrix.reviewed is not None
            assert matrix.given is not None
            number = matrix.count.astype(np.int64)
            cells = Cells(run_wide(matrix.version), matrix.truth, matrix.predicted, number)
            codes = self._found[index].table_from(matrix.found)
            self._cells[index].append(cells.recoded(codes))
            if index in self._by_team:
                had = matrix.given > 0
                is_whole = had & (matrix.given == matrix.reviewed[layout.group_places])
                found = cells_by_team(
                    matrix, layout.group_places, layout.group_hashes, is_whole, had
                )
                own = found.cells._replace(group=run_wide(found.cells.group)).recoded(codes)
                self._by_team[index].append(found._replace(cells=own))
            self._items[index].append(items(matrix.reviewed, matrix.given))
        targets = [self._targets[index] for index in matrices]
        self._items[None].append(items(*count_items(layout, targets, list(matrices.values()))))
        if len(self._items[None]) % _BLOCKS_KEPT == 0:
            self._add_up()

    def _add_up(self) -> None:
        """Merge the cells so far, so that memory does not grow with the number of blocks."""
        for index, parts in self._cells.items():
            classes = self._targets[index].size(self._found[index].spellings)
            parts[:] = [join_cells(parts).added_up(self._labelers * self._slices, classes)]
            if index in self._by_team:
                self._by_team[index] = [add_team_cells(self._by_team[index], classes)]

    def finish(self) -> Totals:
        """The totals, with an entry for each labeler in each slice that they have items of."""
        given = concatenate([part.groups for parts in self._items.values() for part in parts])
        groups = np.unique(given)
        labeler, slice_ = np.divmod(groups, self._slices)
        order = np.lexsort((labeler, slice_))
        entry_of, entries = order.argsort(), len(groups)
        listed = self._selection.labelers[labeler[order]]

        def coverage(parts: list[_Items]) -> Coverage:
            added = Coverage(np.zeros(self._slices), np.zeros(entries))
            for part in parts:
                added.reviewed[:] += part.reviewed
                added.given[entry_of[groups.searchsorted(part.groups)]] += part.given
            return added

        def by_entry(cells: Cells) -> Cells:
            return cells._replace(group=entry_of[groups.searchsorted(cells.group)])

        cells = {}
        for index, parts in self._cells.items():
            classes = self._targets[index].size(self._found[index].spellings)
            cells[index] = by_entry(join_cells(parts)).added_up(entries, classes)
        by_team = {index: join_team_cells(parts) for index, parts in self._by_team.items()}
        by_target = {index: coverage(self._items[index]) for index in cells}
        return Totals(
            slices=self._slices,
            slice=slice_[order],
            labeler=labeler[order],
            listed=listed,
            by_team={at: one._replace(cells=by_entry(one.cells)) for at, one in by_team.items()},
            coverage=selected_coverage(self._selection, coverage(self._items[None]), by_target),
            cells={index: one.take(listed[one.group]) for index, one in cells.items()},
            target_coverage=by_target,
        )


class _Items(NamedTuple):
    """One block's reviewed items by slice, and the items given to the groups that have any."""

    reviewed: Ints
    groups: Ints
    given: Ints
