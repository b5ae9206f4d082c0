"""Pooling the confusion matrices that make up a result's own `scores`, its headline."""

from collections.abc import Mapping

import numpy as np

from labelscore.labels.arrays import Floats, Mask, ints, starts_of
from labelscore.labels.block import EMPTY
from labelscore.scoring.classes import NO_CLASS
from labelscore.scoring.counts import Counts
from labelscore.scoring.scores import Cells, join_cells, sums_of, tally
from labelscore.scoring.targets import Target


class Headline:
    """The per-class tallies of several confusion matrices, computed in one pass.

    One pass over many small matrices is much faster than one for each. `cells` is keyed by the
    target's index, and targets without a confusion matrix are ignored.
    """

    def __init__(
        self, targets: list[Target], counts: Counts, cells: Mapping[int, Cells], groups: int
    ) -> None:
        # The index of the target at each place.
        self.indexes = [index for index in cells if targets[index].in_headline]
        self._groups = groups
        parts = [
            cells[index]._replace(group=cells[index].group + place * groups)
            for place, index in enumerate(self.indexes)
        ]
        averaged = [targets[index].averaged(counts.matrices[index].found) for index in self.indexes]
        sizes = ints(map(len, averaged))
        self.tallies = tally(join_cells(parts), len(parts) * groups, int(sizes.max(initial=1)))
        # For each tally: the place of its matrix, its group, and whether it is of a real class.
        self.place, self.group = np.divmod(self.tallies.group, max(groups, 1))
        codes = starts_of(sizes)[self.place] + self.tallies.classes
        self.is_class: Mask = np.concatenate([*averaged, [False]])[codes]
        counts_empty = np.array([targets[index].counts_empty for index in self.indexes], np.bool_)
        self._is_answer = (self.tallies.classes != EMPTY) | counts_empty[self.place]
        positives = (targets[at].positive(counts.matrices[at].found) for at in self.indexes)
        positive = ints(NO_CLASS if code is None else code for code in positives)
        self._is_positive = self.tallies.classes == positive[self.place]

    def sums_by_matrix(self) -> Floats:
        """Compute the sums that scores are made from, indexed by sum, matrix and group."""
        places = len(self.indexes)
        masks = self.is_class, self._is_answer, self._is_positive
        sums = sums_of(self.tallies, places * self._groups, *masks)
        return sums.reshape(len(sums), places, self._groups)

    def sums(self) -> Floats:
        """Compute the same sums, added up over the matrices."""
        sums: Floats = self.sums_by_matrix().sum(axis=1)
        return sums
