"""The confusion matrices that make up a headline score, worked on together."""

from collections.abc import Mapping

import numpy as np

from labelscore.labels.arrays import Floats, Mask
from labelscore.labels.block import EMPTY
from labelscore.scoring.axes import Axis
from labelscore.scoring.counts import Counts
from labelscore.scoring.scores import Cells, join_cells, sums_of, tally


class Headline:
    """The tallies of all the matrices side by side, so that many small ones cost as one does.

    `cells` go by index of axis, and those that have no confusion matrix are passed over.
    """

    def __init__(
        self, axes: list[Axis], counts: Counts, cells: Mapping[int, Cells], groups: int
    ) -> None:
        # The index of the axis at each place.
        self.indexes = [index for index in cells if axes[index].in_headline]
        self._groups = groups
        parts = [
            cells[index]._replace(group=cells[index].group + place * groups)
            for place, index in enumerate(self.indexes)
        ]
        sizes = (axes[index].size(counts.matrices[index].found) for index in self.indexes)
        self.classes = max(sizes, default=1)
        self.tallies = tally(join_cells(parts), len(parts) * groups, self.classes)
        # For each tally: the place of its matrix, its group, and whether it is of a real class.
        self.place, self.group = np.divmod(self.tallies.group, max(groups, 1))
        has_empty = np.array([axes[index].empty_is_class for index in self.indexes], np.bool_)
        self.is_class: Mask = (self.tallies.classes != EMPTY) | has_empty[self.place]

    def sums_by_matrix(self, averaged: Mask | None = None) -> Floats:
        """The sums, by place and then by group, over all the classes or only those `averaged`."""
        places = len(self.indexes)
        is_class = self.is_class if averaged is None else averaged
        sums = sums_of(self.tallies, places * self._groups, is_class)
        return sums.reshape(len(sums), places, self._groups)

    def sums(self, averaged: Mask | None = None) -> Floats:
        """The same, added up over the matrices."""
        sums: Floats = self.sums_by_matrix(averaged).sum(axis=1)
        return sums
