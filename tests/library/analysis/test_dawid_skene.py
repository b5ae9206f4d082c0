"""The consensus's probabilities, on generated crowds whose truth is known."""

import tracemalloc

import numpy as np
import pytest

from labelscore.analysis.consensus.cells import UNKNOWN, Votes
from labelscore.analysis.consensus.dawid_skene import dawid_skene


def crowd(items, labelers, classes, answers=5):
    rng = np.random.default_rng(0)
    truth, item = rng.integers(classes, size=items), np.arange(items).repeat(answers)
    labeler = rng.integers(labelers, size=len(item))
    is_right = rng.random(len(item)) < np.linspace(0.1, 0.95, labelers)[labeler]
    answer = np.where(is_right, truth[item], rng.integers(classes, size=len(item)))
    return Votes(item, labeler, answer, np.full(items, UNKNOWN), labelers, classes), truth


def likeliest(posterior, by):
    return posterior.candidates[np.arange(len(by)), by.argmax(axis=1)]


@pytest.mark.parametrize("classes", [3, 300])
def test_it_beats_the_vote_and_is_about_as_often_right_as_it_says(classes):
    votes, truth = crowd(4000, 30, classes)

    found = dawid_skene(votes)

    right = (likeliest(found, found.probabilities) == truth).mean()
    assert right > (likeliest(found, found.votes) == truth).mean() + 0.02
    assert found.probabilities.max(axis=1).mean() == pytest.approx(right, abs=0.03)


def test_a_labeler_who_always_swaps_two_classes_is_evidence_for_the_other():
    truth = np.arange(40) % 2
    known = np.append(truth[:-1], UNKNOWN)
    found = dawid_skene(Votes(np.arange(40), np.zeros(40, int), 1 - truth, known, 1, 2))
    assert found.probabilities[-1, truth[-1]] > 0.9


@pytest.mark.parametrize("classes", [3, 300])
def test_an_items_known_class_does_not_raise_its_own_probability(classes):
    votes, truth = crowd(2000, 10, classes)
    item = np.array([int(np.argmin(np.ptp(votes.answer.reshape(-1, 5), axis=1)))])
    wrong = truth.copy()
    wrong[item] = (truth[item] + 1) % classes

    rightly, wrongly = (dawid_skene(votes._replace(known=known)) for known in (truth, wrong))

    expected = rightly.probability_of(item, truth[item])
    assert wrongly.probability_of(item, truth[item]) == pytest.approx(expected, abs=0.005)


def test_reviewed_items_correct_the_overconfidence_of_labelers_who_copy_each_other():
    one, truth = crowd(3000, 2, 4, answers=1)
    copies = np.tile(np.arange(4), len(truth))
    known = np.where(np.arange(len(truth)) < 500, truth, UNKNOWN)
    votes = Votes(one.item.repeat(4), copies, one.answer.repeat(4), known, 4, 4)

    found = dawid_skene(votes)

    right = (likeliest(found, found.probabilities) == truth).mean()
    assert found.probabilities.max(axis=1).mean() == pytest.approx(right, abs=0.05)


def test_thousands_of_answers_to_one_item_do_not_underflow():
    votes, truth = crowd(5, 3000, 4, answers=3000)
    found = dawid_skene(votes)
    assert found.probability_of(np.arange(5), truth) == pytest.approx(1)


def test_memory_follows_the_answers_however_many_labelers_and_classes_there_are():
    votes, _ = crowd(4000, labelers=5000, classes=20_000)
    tracemalloc.start()
    dawid_skene(votes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1000 * len(votes.item)
