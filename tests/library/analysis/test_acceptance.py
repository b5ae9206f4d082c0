"""The promise of a threshold, checked on simulated models whose true precision is known."""

import numpy as np
import pytest

from labelscore.analysis.confidence.acceptance import candidates, labels_needed, lowest_safe

TARGET = 0.95
PROJECTS = 400
# Each model's chance of being right, from its confidence.
MODELS = {
    "calibrated": lambda confidence: confidence,
    "overconfident": lambda confidence: 0.97 * confidence**2,
    "underconfident": lambda confidence: confidence**0.3,
    "just short everywhere": lambda confidence: np.full(len(confidence), TARGET - 0.002),
    "wrong when surest": lambda confidence: np.where(confidence > 0.97, 0.9, 0.97),
}


def draw(random, model, labels, decimals=9, per_document=1):
    """Confidences, the chance that each label is right, whether it is wrong, and its document."""
    confidence = np.sort(random.beta(6, 1, labels).round(decimals))[::-1]
    chance = MODELS[model](confidence)
    document = random.permutation(labels) // per_document
    # In half the documents one draw decides every span, so errors come in bunches.
    shared = random.random(labels)[document]
    luck = np.where(document % 2, shared, random.random(labels))
    return confidence, chance, luck >= chance, document


def broken_promises(model, labels, projects=PROJECTS, **shape):
    """The shares of projects that get a threshold, and that get one which falls short."""
    random = np.random.default_rng(0)
    everything, chance, *_ = draw(random, model, 400_000, **shape)
    true_precision = chance.cumsum() / np.arange(1, len(chance) + 1)
    promised = broken = 0
    for _ in range(projects):
        confidence, _, is_wrong, document = draw(random, model, labels, **shape)
        found = candidates(confidence, is_wrong, document)
        if (index := lowest_safe(found, TARGET)) is not None:
            promised += 1
            broken += true_precision[(everything >= found.threshold[index]).sum() - 1] < TARGET
    return promised / projects, broken / projects


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape", [{}, {"decimals": 1}, {"per_document": 10}], ids=str)
def test_the_promise_fails_in_at_most_one_project_in_twenty(model, shape):
    _, broken = broken_promises(model, 2000, projects=150, **shape)

    assert broken <= 0.05


def test_a_good_model_nearly_always_gets_a_threshold():
    promised, _ = broken_promises("calibrated", 2000, projects=100)

    assert promised >= 0.9


def test_labels_that_are_all_right_need_the_binomial_bounds_number():
    def threshold(labels, per_document=1):
        document = np.arange(labels) // per_document
        return lowest_safe(candidates(np.ones(labels), np.zeros(labels, bool), document), 0.95)

    assert (threshold(58), threshold(59)) == (None, 0)
    assert (threshold(580, per_document=10), threshold(590, per_document=10)) == (None, 0)


def settled_by_the_estimate(model, labels, projects):
    """Of the undecided projects that get an estimate, the share that so many labels settle."""
    random = np.random.default_rng(1)
    settled = []
    for _ in range(projects):
        confidence, _, is_wrong, document = draw(random, model, labels)
        found = candidates(confidence, is_wrong, document)
        if lowest_safe(found, TARGET) is None and (more := labels_needed(found, TARGET)):
            confidence, _, is_wrong, document = draw(random, model, labels + more)
            settled.append(lowest_safe(candidates(confidence, is_wrong, document), TARGET))
    return np.mean([index is not None for index in settled])


def test_the_estimate_of_more_labels_usually_settles_it():
    assert settled_by_the_estimate("calibrated", 120, projects=60) >= 0.7


@pytest.mark.on_demand
def test_the_figures_in_the_manual():
    shapes = [{}, {"decimals": 1}, {"per_document": 10}]
    broken = [broken_promises(model, 2000, 500, **shape)[1] for model in MODELS for shape in shapes]
    settled = [
        settled_by_the_estimate("calibrated", 120, projects=100),
        settled_by_the_estimate("underconfident", 60, projects=100),
    ]

    print(f"Broken promises: at most {max(broken):.1%}. Settled: at least {min(settled):.0%}.")
    assert max(broken) <= 0.05
    assert min(settled) >= 0.8
