"""The probability of each item's classes, by Dawid and Skene (1979).

Expectation maximisation alternates between the labelers' confusion matrices and the items'
probabilities. The matrices are smoothed, so that a labeler with few answers counts as an average
one, and one lucky answer proves nothing.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from labelscore.analysis.consensus.cells import UNKNOWN, Votes, confusion_cells
from labelscore.labels.arrays import Floats, Ints, number_keys, sum_by_slot

# The smoothing, as numbers of imagined answers. A row of a confusion matrix starts from its
# labeler's accuracy, that from the accuracy of them all, and that from `_USUAL_ACCURACY`.
_ROW_SMOOTHING = 2.0
_ACCURACY_SMOOTHING = 8.0
_USUAL_ACCURACY = 0.8
_CLASS_SMOOTHING = 2.0

_FEWEST_TO_CALIBRATE = 50
_TEMPERATURES = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20)

_LEAST_EXPONENT = -600
_MOST_ROUNDS = 100
# It stops once a round changes the items' probabilities by less than this on average.
_TOLERANCE = 1e-4


class Posterior(NamedTuple):
    """For each item, a row of classes and the probability of each, by the labelers' answers alone.

    With many classes a row adds up to less than 1, and the rest belongs to those not listed.
    """

    candidates: Ints
    probabilities: Floats
    # How many labelers gave each.
    votes: Floats
    # Whether there were enough reviewed items to fit the probabilities to.
    is_calibrated: bool

    def probability_of(self, items: Ints, classes: Ints) -> Floats:
        """Look up the probability of one class for each of these items."""
        is_it = self.candidates[items] == classes[:, None]
        return np.asarray((self.probabilities[items] * is_it).sum(axis=1))


def dawid_skene(votes: Votes, claimed: Floats | None = None) -> Posterior:
    """Weigh each labeler by their confusion matrix, and find how likely each item's classes are.

    Items of a known class are held fixed while the matrices are learned. Their own probabilities
    do not use that class, so they say what the labelers alone would make of the item.

    Args:
        votes: The answers, and the classes that are known.
        claimed: Each labeler's accuracy by their own confidence, or NaN. It is believed only until
            their answers show otherwise.
    """
    model = _Model(votes, claimed)
    probabilities = model.held_fixed(model.given / np.maximum(model.answers, 1)[:, None])
    for _ in range(_MOST_ROUNDS):
        model.learn(probabilities)
        before, probabilities = probabilities, model.held_fixed(model.probabilities())
        if np.abs(probabilities - before).sum() <= _TOLERANCE * model.informative:
            break
    model.learn(probabilities)
    final = model.final_probabilities(probabilities)
    return Posterior(model.cells.candidates, final, model.given, model.can_be_calibrated)


class _Model:
    """The confusion matrices and the classes' shares, as they stand in one round."""

    def __init__(self, votes: Votes, claimed: Floats | None) -> None:
        self._votes = votes
        self._claimed = np.full(votes.labelers, np.nan) if claimed is None else claimed
        self.cells = cells = confusion_cells(votes)
        self._is_right = cells.truth == cells.answer
        keys = cells.labeler * votes.classes + cells.truth
        _, self._row = number_keys(keys, votes.labelers * votes.classes)
        self._places = cells.candidates.shape[1]
        self._lists_all = self._places == votes.classes

        self.answers = np.bincount(votes.item, minlength=len(votes.known))
        self.given = cells.add_up(self._is_right.astype(np.float64))
        is_known = votes.known != UNKNOWN
        self._reviewed = is_known.nonzero()[0]
        self._truth = cells.candidates[self._reviewed] == votes.known[self._reviewed, None]
        # A lone answer that nobody checked says nothing about its labeler.
        is_informative = self.answers + is_known > 1
        self._uninformative = (~is_informative).nonzero()[0]
        self.informative = int(is_informative.sum())
        self._checked = sum_by_slot(votes.labeler, is_informative[votes.item], votes.labelers)
        self._weighed = (self.answers[self._reviewed] > 1).nonzero()[0]
        self.can_be_calibrated = len(self._weighed) >= _FEWEST_TO_CALIBRATE

    def held_fixed(self, probabilities: Floats) -> Floats:
        """Overwrite the probabilities of the items that are known, or that teach nothing."""
        probabilities[self._reviewed] = self._truth
        probabilities[self._uninformative] = 0
        return probabilities

    def learn(self, probabilities: Floats) -> None:
        """Estimate the matrices and the classes' shares from the items' probabilities."""
        cells, votes = self.cells, self._votes
        self._counts = cells.count(probabilities)
        self._row_totals = np.bincount(self._row, self._counts)[self._row]
        right = sum_by_slot(cells.labeler, self._counts * self._is_right, votes.labelers)
        overall = _smoothed(right.sum(), self._checked.sum(), _USUAL_ACCURACY, _ACCURACY_SMOOTHING)
        expected = np.where(np.isnan(self._claimed), overall, self._claimed.clip(0.01, 0.999))
        accuracy = _smoothed(right, self._checked, expected, _ACCURACY_SMOOTHING)
        self._each_error = (1 - accuracy) / max(votes.classes - 1, 1)
        self._expected = np.where(
            self._is_right, accuracy[cells.labeler], self._each_error[cells.labeler]
        )
        if self._lists_all:
            totals = np.einsum("ij->j", probabilities)
        else:
            slots = cells.candidates.ravel() + 1
            totals = sum_by_slot(slots, probabilities.ravel(), votes.classes + 1)[1:]
        self._shares = (totals + _CLASS_SMOOTHING) / (totals + _CLASS_SMOOTHING).sum()

    def probabilities(self) -> Floats:
        """Find the items' probabilities under the matrices."""
        scores = self._with_priors(self.cells.add_up(self._log_chances()))
        return _normalised(scores)[:, : self._places]

    def final_probabilities(self, learned_from: Floats) -> Floats:
        """Find the items' probabilities, so that no item vouches for itself.

        A reviewed item is judged by matrices that do not count it. With many classes every item
        is, since most cells then hold a single answer.
        """
        votes, cells = self._votes, self.cells
        log_chances = self._log_chances()
        scores = cells.add_up(log_chances)
        is_left_out = (votes.known != UNKNOWN) | (not self._lists_all)
        for place, counted in enumerate(learned_from.T):
            answers = (is_left_out & (counted > 0))[votes.item].nonzero()[0]
            item, cell = votes.item[answers], cells.cell_of(answers, place)
            own = counted[item]
            counts, totals = (self._counts[cell] - own).clip(0), self._row_totals[cell] - own
            chances = _smoothed(counts, totals, self._expected[cell], _ROW_SMOOTHING)
            scores[:, place] += sum_by_slot(item, np.log(chances) - log_chances[cell], len(scores))
        scores = self._with_priors(scores)
        return _normalised(scores / self._temperature(scores))[:, : self._places]

    def _temperature(self, scores: Floats) -> float:
        """Find by how much to flatten the probabilities, so that they fit the reviewed items.

        The model takes labelers' errors for independent. Real ones share them, which makes it too
        sure. Only a review can show by how much, since a shared error looks like a right answer.
        """
        if not self.can_be_calibrated:
            return 1
        own, place = (
            scores[self._reviewed[self._weighed]],
            self._truth[self._weighed].argmax(axis=1),
        )

        def loss(temperature: float) -> float:
            chances = _normalised(own / temperature)[np.arange(len(own)), place]
            return -float(np.log(chances.clip(1e-300)).sum())

        # The loss has one minimum, so the search ends where it starts to rise.
        rising = pairwise(zip(_TEMPERATURES, map(loss, _TEMPERATURES), strict=True))
        return next((one for (one, low), (_, high) in rising if low <= high), _TEMPERATURES[-1])

    def _log_chances(self) -> Floats:
        """The logarithm of each cell's entry in its confusion matrix."""
        chances = _smoothed(self._counts, self._row_totals, self._expected, _ROW_SMOOTHING)
        return np.log(chances)

    def _with_priors(self, scores: Floats) -> Floats:
        """Add the logarithm of each candidate's share to its log-likelihood, by Bayes' rule."""
        votes, candidates = self._votes, self.cells.candidates
        if self._lists_all:
            scores += np.log(self._shares)
            return scores
        shares = np.append(self._shares, 0)[candidates]
        # The classes that are no candidates count as one, for which every answer is an error.
        errors = sum_by_slot(votes.item, np.log(self._each_error)[votes.labeler], len(scores))
        with np.errstate(divide="ignore"):
            priors = np.log(np.column_stack([shares, (1 - shares.sum(axis=1)).clip(0)]))
        return np.asarray(np.column_stack([scores, errors]) + priors)


def _smoothed(count: Any, total: Any, expected: Floats | float, weight: float) -> Floats:
    """Estimate a share, as if `weight` more cases had the expected one."""
    share: Floats = (count + weight * expected) / (total + weight)
    return share


def _normalised(scores: Floats) -> Floats:
    """Turn each row of logarithms into probabilities, in place."""
    # Finding each row's greatest is slow, and only items with many answers underflow without it.
    if scores.min(initial=0, where=np.isfinite(scores)) < _LEAST_EXPONENT:
        scores -= scores.max(axis=1)[:, None]
    np.exp(scores, out=scores)
    scores /= np.einsum("ij->i", scores)[:, None]
    return scores
