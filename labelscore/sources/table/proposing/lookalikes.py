"""Columns that could pass for labelers, but hold a vote, a check of the answers, or names."""

from itertools import combinations

import numpy as np

from labelscore.labels.model_names import names_a_summary
from labelscore.labels.names import fold
from labelscore.sources.table.cells import as_number
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.vocabulary import has_common_answers

# So many columns are compared with each other.
_MOST_COMPARED = 10


def find_summaries(draft: Draft, names: list[str]) -> list[str]:
    """Of these columns of answers, those that say what the others came to.

    A name such as `final_tone` is enough. With one such as `label` or `avg_fluency`, the column
    must also never depart from the others where they all agree, as any labeler sometimes does.
    """
    doubtful = list(filter(column_names.may_name_a_summary, names))
    others = [name for name in names if name not in doubtful and not names_a_summary(name)]
    return [
        name
        for name in names
        if names_a_summary(name) or (name in doubtful and _never_departs(draft, name, others))
    ]


def _never_departs(draft: Draft, name: str, others: list[str]) -> bool:
    if len(others) < 2 or len(draft.table) < FEWEST_ROWS:
        return False
    rows = zip(*(draft[one].texts.to_pylist() for one in [name, *others]), strict=True)
    return not any(_departs(own, list(filter(None, theirs))) for own, *theirs in rows if own)


def _departs(own: str, theirs: list[str]) -> bool:
    """Whether an answer differs from others that all agree, or a number lies beyond them all."""
    if len(theirs) < 2:
        return False
    numbers = [number for number in map(as_number, [own, *theirs]) if number is not None]
    if len(numbers) > len(theirs):
        return not min(numbers[1:]) <= numbers[0] <= max(numbers[1:])
    given = set(map(fold, theirs))
    return len(given) == 1 and fold(own) not in given


def find_names_of_people(draft: Draft) -> list[str]:
    """The columns such as `annotator_1` that say who gave `label_1`. No two are equal on a row."""
    names = list(filter(column_names.surely_names_a_person, draft.free()))
    if len(names) < 2 or len(draft.free()) < 2 * len(names):
        return []
    cells = [np.array(draft[name].texts.to_pylist(), object) for name in names[:_MOST_COMPARED]]
    pairs = [(one == other)[(one != "") & (other != "")] for one, other in combinations(cells, 2)]
    equal = np.concatenate(pairs)
    return names if len(equal) >= FEWEST_ROWS and not equal.any() else []


def is_a_check(draft: Draft, half: str, columns: dict[str, list[str]]) -> bool:
    """Whether half of a name, as in `tone_agree`, marks where answers match and is no labeler.

    `columns` has each column with that half, and the other columns of its question.
    """
    are_marks = all(len(draft[n].counts) <= 2 and has_common_answers(draft[n]) for n in columns)
    if not are_marks or column_names.names_a_labeler(half):
        return False
    if column_names.names_a_check(half):
        # Beside only `pred_spam`, the column `correct_spam` is the ground truth.
        return all(len(others) > 1 for others in columns.values())
    return any(
        len(others) > 1 and draft.vocabulary(*others).judge(draft[name]).why_not
        for name, others in columns.items()
    )
