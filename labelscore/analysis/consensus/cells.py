"""Which cells of the labelers' confusion matrices bear on which of an item's possible classes.

Each item has a row of candidates, the classes that it may truly have. A cell is a labeler, a true
class and an answer, and only the cells that some answer reaches are kept. So memory follows the
number of answers, and never labelers times items, or labelers times classes times classes.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelscore.labels.arrays import Floats, Ints, number_keys, run_starts, sum_by_key

# An item whose true class is not known, or a place among its candidates that no class fills.
UNKNOWN = -1

# With up to this many classes, every class is a candidate for every item.
_FEW_CLASSES = 20
# With more, the candidates are the item's commonest answers, up to this many.
_CANDIDATES = 5


class Votes(NamedTuple):
    """The labelers' answers. Items, labelers and classes are numbered from 0."""

    # For each answer.
    item: Ints
    labeler: Ints
    answer: Ints
    # For each item, the class that the reviewer gave it, or `UNKNOWN`.
    known: Ints
    labelers: int
    classes: int


class ConfusionCells(ABC):
    """The cells that some votes reach, and the sums between cells and candidates."""

    # For each item, a row of classes.
    candidates: Ints
    # For each cell.
    labeler: Ints
    truth: Ints
    answer: Ints

    @abstractmethod
    def count(self, probabilities: Floats) -> Floats:
        """Count each cell's answers, given how likely each candidate is."""

    @abstractmethod
    def add_up(self, values: Floats) -> Floats:
        """Add up, for each candidate, a value of the cells that its item's answers reach."""

    @abstractmethod
    def cell_of(self, answers: Ints, place: int) -> Ints:
        """Find the cell of each of these answers, if the candidate at this place is true."""


def confusion_cells(votes: Votes) -> ConfusionCells:
    """Lay out the cells in the way that suits the number of classes."""
    return _EveryClass(votes) if votes.classes <= _FEW_CLASSES else _CommonestAnswers(votes)


class _EveryClass(ConfusionCells):
    """Each pair of a labeler and an answer has a cell for every true class."""

    def __init__(self, votes: Votes) -> None:
        self._classes, items = votes.classes, len(votes.known)
        keys = votes.labeler * votes.classes + votes.answer
        pairs, self._pair = number_keys(keys, votes.labelers * votes.classes)
        self.candidates = np.broadcast_to(np.arange(votes.classes), (items, votes.classes))
        self.labeler, self.answer = np.divmod(pairs.repeat(votes.classes), votes.classes)
        self.truth = np.tile(np.arange(votes.classes), len(pairs))
        self._given = _incidence(votes.item, self._pair, (items, len(pairs)))

    def count(self, probabilities: Floats) -> Floats:
        return np.ravel(self._given.T @ probabilities)

    def add_up(self, values: Floats) -> Floats:
        return np.asarray(self._given @ values.reshape(-1, self._classes))

    def cell_of(self, answers: Ints, place: int) -> Ints:
        return self._pair[answers] * self._classes + place


class _CommonestAnswers(ConfusionCells):
    """Each answer reaches a cell for each of its item's few candidates."""

    def __init__(self, votes: Votes) -> None:
        self.candidates, classes = _commonest(votes), votes.classes
        answer, place = (self.candidates != UNKNOWN)[votes.item].nonzero()
        self._first_entries = run_starts(answer)
        slot = votes.item[answer] * _CANDIDATES + place
        pairs, pair = number_keys(votes.labeler * classes + votes.answer, votes.labelers * classes)
        keys = pair[answer] * classes + self.candidates.ravel()[slot]
        cells, self._cell = number_keys(keys, len(pairs) * classes)
        self.labeler, self.answer = np.divmod(pairs[cells // classes], classes)
        self.truth = cells % classes
        self._reaches = _incidence(slot, self._cell, (self.candidates.size, len(cells)))

    def count(self, probabilities: Floats) -> Floats:
        return np.asarray(self._reaches.T @ probabilities.ravel())

    def add_up(self, values: Floats) -> Floats:
        return np.asarray(self._reaches @ values).reshape(self.candidates.shape)

    def cell_of(self, answers: Ints, place: int) -> Ints:
        return self._cell[self._first_entries[answers] + place]


def _commonest(votes: Votes) -> Ints:
    """List each item's known class, and then its answers from the commonest down."""
    reviewed, classes = (votes.known != UNKNOWN).nonzero()[0], votes.classes
    keys = np.append(votes.item, reviewed) * classes + np.append(
        votes.answer, votes.known[reviewed]
    )
    keys, times = sum_by_key(keys, len(votes.known) * classes)
    item, class_ = np.divmod(keys, classes)
    order = np.lexsort((-times, class_ != votes.known[item], item))
    firsts = run_starts(item)
    place = np.arange(len(item)) - firsts.repeat(np.diff(firsts, append=len(item)))
    candidates, fits = np.full((len(votes.known), _CANDIDATES), UNKNOWN), place < _CANDIDATES
    candidates[item[fits], place[fits]] = class_[order[fits]]
    return candidates


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)
