"""Which answers are classes, and so may become final labels.

A question's classes are its options and the reviewer's answers. A table declares no options, so
until a review has shown its classes, they have to be told from refusals by how they look.
"""

import re
from collections.abc import Sequence

import numpy as np

from labelscore.labels.arrays import Ints, Mask
from labelscore.labels.block import EMPTY
from labelscore.labels.missing_values import WRITTEN_BY_PROGRAMS
from labelscore.scoring.targets import Target

# A review has shown the classes if it is this large, and few of its labels are the only one of
# their class. The share of those estimates that of the unseen classes (Good, 1953).
_FEWEST_REVIEWED = 10
_MOST_UNSEEN = 0.01

_REFUSAL = re.compile(r"(i|i'm|sorry|as an|unable to|cannot)[ ,].* |error\b\W*\w", re.IGNORECASE)
_PROSE = re.compile(r"^[{<\[]|[.!?]$|\n|(\S+\s+){12}")


def real_classes(
    target: Target, names: Sequence[str], by_reviewer: Ints, by_people: Ints, by_models: Ints
) -> Mask:
    """Mark the codes that are classes. Each of the arrays lists the codes that one side gave."""
    reviewed, people, models = (
        np.bincount(codes, minlength=len(names)) for codes in (by_reviewer, by_people, by_models)
    )
    declared = len(target.vocabulary.ids)
    is_class: Mask = (reviewed > 0) | (np.arange(len(names)) <= declared)
    total = reviewed[EMPTY + 1 :].sum()
    has_shown_all = total >= _FEWEST_REVIEWED and (reviewed == 1).sum() < _MOST_UNSEEN * total
    if not (declared or has_shown_all):
        # Beside a review, an answer that was given only once is more likely invented.
        is_repeated = people + models > (1 if total else 0)
        is_class |= is_repeated & ((people > 0) | _look_like_classes(names, models))
    is_class[EMPTY] = target.empty_is_class
    return is_class


def _look_like_classes(names: Sequence[str], times: Ints) -> Mask:
    is_refusal = np.array(
        [bool(_REFUSAL.match(one)) or one in WRITTEN_BY_PROGRAMS for one in names]
    )
    is_prose = np.array([bool(_PROSE.search(name)) for name in names]) & ~is_refusal
    # Where most answers are sentences, the classes are.
    are_sentences = 2 * times[is_prose].sum() > times[~is_refusal].sum()
    looks_so: Mask = ~is_refusal & (~is_prose | (are_sentences & (times > 1)))
    return looks_so
