"""Columns that could pass for labelers, but hold a vote, a check of the answers, or names."""

from collections.abc import Iterator
from itertools import starmap

from labelscore.labels.model_names import names_a_summary
from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.sources.table.cells import as_number
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.sample import FEWEST_ROWS
from labelscore.sources.table.proposing.vocabulary import has_common_answers


def find_summaries(draft: Draft, names: list[str]) -> list[str]:
    """Of these columns of answers, those that say what the others came to.

    A name such as `majority` is enough. With one such as `label` or `avg_fluency`, the column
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
    rows = _rows(draft, name, *others)
    filled = ((own, list(filter(None, theirs))) for own, *theirs in rows if own)
    checked = [(own, theirs) for own, theirs in filled if len(theirs) > 1]
    return len(checked) >= FEWEST_ROWS and not any(starmap(_departs, checked))


def _departs(own: str, theirs: list[str]) -> bool:
    """Whether an answer differs from others that all agree, or a number lies beyond them all."""
    numbers = [number for number in map(as_number, [own, *theirs]) if number is not None]
    if len(numbers) > len(theirs):
        return not min(numbers[1:]) <= numbers[0] <= max(numbers[1:])
    given = set(map(fold, theirs))
    return len(given) == 1 and fold(own) not in given


def find_names_of_people(draft: Draft) -> list[str]:
    """The columns such as `annotator_1` that say who gave `label_1`, and so have other values."""
    found = []
    for name in filter(column_names.surely_names_a_person, draft.free()):
        wanted = column_names.answers_beside(name)
        partners = (one for one in draft.free() if plain_name(one) in wanted)
        if any(draft.vocabulary(one).judge(draft[name]).why_not for one in partners):
            found.append(name)
    return found


def is_a_check(draft: Draft, half: str, columns: dict[str, list[str]]) -> bool:
    """Whether half of a name, as in `tone_agree`, marks where answers match and is no labeler.

    `columns` has each column with that half, and the other columns of its question.
    """
    is_reviewer = plain_name(half) == plain_name(draft.options.reviewer or "-")
    if is_reviewer or not all(_marks_matches(draft, *one) for one in columns.items()):
        return False
    # Where the answers are 0 and 1 too, each of three columns marks where the other two match.
    return column_names.names_a_check(half) or any(
        draft.vocabulary(*others).judge(draft[name]).why_not for name, others in columns.items()
    )


def _marks_matches(draft: Draft, name: str, others: list[str]) -> bool:
    """Whether a column has one value where the others are equal, and another where they differ."""
    if len(others) < 2 or len(draft[name].counts) > 2 or not has_common_answers(draft[name]):
        return False
    rows = _rows(draft, name, *others)
    marks = {
        (own, len(set(map(fold, theirs))) == 1) for own, *theirs in rows if own and all(theirs)
    }
    return len(marks) == len({own for own, _ in marks}) == len({same for _, same in marks}) > 0


def _rows(draft: Draft, *names: str) -> Iterator[tuple[str, ...]]:
    """The sample's cells in these columns, row by row."""
    return zip(*(draft[name].texts.to_pylist() for name in names), strict=True)
