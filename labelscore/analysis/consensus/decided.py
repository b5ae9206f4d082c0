"""The final labels of one question or label set, and where each came from."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from labelscore.analysis.consensus.project_labels import TargetLabels
from labelscore.labels.arrays import Floats, Ints, Mask
from labelscore.scoring.targets import Target


class Outcome(IntEnum):
    """What became of an item. The first three are a label's origins, and the others leave none."""

    CORRECTION = 0
    REVIEWER = 1
    CONSENSUS = 2
    TIE = 3
    NO_CLASS = 4
    UNANSWERED = 5


class Decided(NamedTuple):
    """An entry for each item."""

    # An Arrow array, which is null where there is no label, and for the empty answer.
    answers: Any
    outcome: Ints
    # NaN where there is none.
    confidence: Floats
    # Where that is a probability that no review has checked. None if it is of another kind.
    is_uncalibrated: Mask | None = None


def outcomes(labels: TargetLabels, is_reviewed: Mask, has_consensus: Mask, is_tie: Mask) -> Ints:
    """Say what became of each item. Ground truth always comes before the consensus."""
    was_answered = np.bincount(labels.labelers.item, minlength=labels.items) > 0
    conditions = {
        Outcome.CORRECTION: is_reviewed & labels.is_corrected,
        Outcome.REVIEWER: is_reviewed,
        Outcome.CONSENSUS: has_consensus,
        Outcome.TIE: is_tie,
        Outcome.NO_CLASS: was_answered,
    }
    chosen = np.select(list(conditions.values()), list(conditions), Outcome.UNANSWERED)
    return chosen.astype(np.int8)


def counted_answers(labels: TargetLabels, item: Ints, labeler: Ints) -> Mask:
    """Mark the answers that count: the people's, and the models' on an item that no person has."""
    is_persons = ~labels.is_model[labeler]
    has_person = np.bincount(item[is_persons], minlength=labels.items) > 0
    counts: Mask = is_persons | ~has_person[item]
    return counts


def written_names(target: Target, ids: list[str], names: list[str]) -> list[str]:
    """Choose how classes are written: by name, unless a name would be read as another class."""
    declared = names[1 : 1 + len(target.vocabulary.ids)]
    others = set(ids) - {id_ for id_, name in zip(ids, names, strict=True) if id_ == name}
    is_unclear = len({name.casefold() for name in declared}) < len(declared)
    return ids if is_unclear or others.intersection(declared) else names
