"""The consensus on items that take one class each: its answer, its probability, or a tie."""

from typing import NamedTuple

import numpy as np

from labelscore.analysis.consensus.cells import UNKNOWN, Votes
from labelscore.analysis.consensus.dawid_skene import Posterior, dawid_skene
from labelscore.analysis.consensus.project_labels import Given
from labelscore.labels.arrays import Floats, Ints, Mask, number_keys, sum_by_slot

# A labeler is weighed apart in each of these bands of their own confidence.
_CONFIDENCE_EDGES = (0.6, 0.8, 0.95)
# The weights break a tied vote only if they make one answer this many times as likely as the next.
_ODDS_THAT_BREAK_A_TIE = 2
# Two labelers who differ cannot be told apart without a third, or this many reviewed items.
_FEWEST_REVIEWED = 5


class Consensus(NamedTuple):
    """For each item, what its labelers' answers come to."""

    # `UNKNOWN` where nobody answered, and at a tie.
    answer: Ints
    # NaN where nothing shows how far the answer can be trusted.
    probability: Floats
    is_tie: Mask
    # Where the probability rests on several answers, and no review has shown how far it holds.
    is_uncalibrated: Mask


def weigh(given: Given, known: Ints, classes: int) -> Posterior:
    """Run Dawid and Skene on some answers, whose confidences say how far to trust each at first."""
    labeler, claimed = given.labeler.astype(np.int64), None
    is_confident = ~np.isnan(given.confidence)
    if is_confident.any():
        band = (1 + np.digitize(given.confidence, _CONFIDENCE_EDGES)) * is_confident
        keys = labeler * (len(_CONFIDENCE_EDGES) + 2) + band
        _, labeler = number_keys(keys, int(keys.max()) + 1)
        claimed = np.bincount(labeler, given.confidence) / np.bincount(labeler)
    item, answer = given.item.astype(np.int64), given.classes.astype(np.int64)
    # A class that nobody uses would take a share of the errors, and of the time.
    used = np.bincount(np.append(answer, known[known != UNKNOWN]), minlength=classes) > 0
    codes = np.append(used.cumsum() - 1, UNKNOWN)
    labelers = int(labeler.max(initial=0)) + 1
    votes = Votes(item, labeler, codes[answer], codes[known], labelers, max(int(used.sum()), 1))
    posterior = dawid_skene(votes, claimed)
    original = np.append(used.nonzero()[0], UNKNOWN)
    return posterior._replace(candidates=original[posterior.candidates])


def consensus_of(given: Given, known: Ints, classes: int) -> Consensus:
    """Choose each item's likeliest answer among those that were given. No other is invented."""
    candidates, probabilities, votes, is_calibrated = weigh(given, known, classes)
    items, place = np.arange(len(known)), np.where(votes > 0, probabilities, -1).argmax(axis=1)
    answer, probability = candidates[items, place], probabilities[items, place]
    answers = np.bincount(given.item, minlength=len(known))

    is_tie = ((votes == votes.max(axis=1)[:, None]).sum(axis=1) > 1) & (answers > 1)
    if _can_be_weighed(given, known):
        tied = is_tie.nonzero()[0]
        rivals = probabilities[tied] * (votes[tied] > 0)
        rivals[np.arange(len(tied)), place[tied]] = 0
        is_tie[tied] = probability[tied] < _ODDS_THAT_BREAK_A_TIE * rivals.max(axis=1)

    is_lone = answers[given.item] == 1
    is_checked = sum_by_slot(given.labeler, ~is_lone | (known != UNKNOWN)[given.item], 0) > 0
    lone = given.take(is_lone)
    weighed = np.where(is_checked[lone.labeler], probability[lone.item], np.nan)
    probability[lone.item] = np.where(np.isnan(lone.confidence), weighed, lone.confidence)

    has_none = is_tie | (answers == 0)
    answer[has_none], probability[has_none] = UNKNOWN, np.nan
    return Consensus(answer, probability, is_tie, (answers > 1) & (not is_calibrated))


def _can_be_weighed(given: Given, known: Ints) -> bool:
    """Whether anything shows which of two labelers is the better."""
    labelers = np.count_nonzero(np.bincount(given.labeler))
    has_confidences = not np.isnan(given.confidence).all()
    reviewed = np.count_nonzero(known != UNKNOWN)
    return bool(labelers > 2 or has_confidences or reviewed >= _FEWEST_REVIEWED)
