"""Pooling the confusion matrices that make up a result's own `scores`, its headline."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from labelscore.labels.arrays import Floats, Mask
from labelscore.labels.block import EMPTY
from labelscore.scoring.counts import Counts
from labelscore.scoring.scores import Cells, Tallies, join_cells, sums_of, tally
from labelscore.scoring.targets import Target


class Headline:
    """Several confusion matrices as one, in which each has a range of class codes of its own.

    One pass over many small matrices is much faster than one for each. Of the targets with these
    `indexes`, those without a confusion matrix are left out.
    """

    def __init__(self, targets: list[Target], counts: Counts, indexes: Iterable[int]) -> None:
        # The index of the target at each place.
        self.indexes = [index for index in indexes if targets[index].in_headline]
        matrices = [(targets[index], counts.matrices[index].found) for index in self.indexes]
        self.has_only_questions = all(target.kind == "question" for target, _ in matrices)
        sizes = [target.size(found) for target, found in matrices]
        # The first class code of each matrix, and how many codes there are in all.
        *self._first_codes, self.size = accumulate(sizes, initial=0)

        # These go by class code.
        self.place = np.arange(len(sizes)).repeat(sizes)
        self.is_class: Mask = np.zeros(self.size, np.bool_)
        self.is_positive: Mask = np.zeros(self.size, np.bool_)
        self._is_answer: Mask = np.ones(self.size, np.bool_)
        for (target, found), first, size in zip(matrices, self._first_codes, sizes, strict=True):
            self.is_class[first : first + size] = target.averaged(found)
            self._is_answer[first + EMPTY] = target.counts_empty
            if (positive := target.positive(found)) is not None:
                self.is_positive[first + positive] = True

    def join(self, by_matrix: Sequence[Cells]) -> Cells:
        """Join the cells of the matrices, given in order of place, and recode their classes."""
        group, truth, predicted, number = join_cells(by_matrix)
        if len(by_matrix) > 1:
            lengths = [len(cells.group) for cells in by_matrix]
            first_codes = np.array(self._first_codes).repeat(lengths)
            truth, predicted = truth + first_codes, predicted + first_codes
        return Cells(group, truth, predicted, number)

    def tally(self, cells: Cells, groups: int) -> Tallies:
        """Add up joined cells by group and class."""
        return tally(cells, groups, max(self.size, 1))

    def sums_by_matrix(self, tallies: Tallies, groups: int) -> Floats:
        """Compute the sums that scores are made from, indexed by sum, matrix and group."""
        places, classes = len(self.indexes), tallies.classes
        if places > 1:
            tallies = tallies.regrouped(self.place[classes] * groups + tallies.group)
        masks = self.is_class[classes], self._is_answer[classes], self.is_positive[classes]
        sums = sums_of(tallies, places * groups, *masks)
        return sums.reshape(len(sums), places, groups)
