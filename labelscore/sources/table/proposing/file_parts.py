"""Labelers who have several files each, such as `ann/week1` and `ann/week2`, or `ann_tone`."""

from typing import Literal, NamedTuple

from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.draft import Draft
from labelscore.sources.table.proposing.questions import agreement_of_labelers
from labelscore.sources.table.proposing.sample import Pairs, repeated_rows
from labelscore.sources.table.proposing.stacking import likely_answers
from labelscore.sources.table.proposing.two_part_names import recurring_halves
from labelscore.sources.table.table import FILE, number_pairs

# The column for the half of each file's name that is not its labeler.
_PART = "(part)"


class Parts(NamedTuple):
    """The two halves of the files' names, each with an entry for every file."""

    labelers: list[str]
    parts: list[str]
    # What a part is, where one labeler's files have the same ids. None where their ids differ.
    role: Literal["document", "question"] | None = None


def find_parts(draft: Draft, keys: list[str | None]) -> Parts | None:
    """Find which half of the files' names is the labeler. `keys` are the columns of an item."""
    files, table = draft.layout.files, draft.table
    halves = recurring_halves(files)
    if not halves or not all(map(all, halves.values())):
        return None
    items = table.number_rows(keys)

    def repeats(names: list[str]) -> Pairs:
        return repeated_rows(number_pairs(items, _by_row(draft, names).numbered()))

    names = [[halves.get(name, (name, name))[side] for name in files] for side in (0, 1)]
    pairs = list(map(repeats, names))
    if sides := [side for side in (0, 1) if not len(pairs[side][0])]:
        return Parts(names[sides[0]], names[1 - sides[0]]) if len(sides) == 1 else None

    # One labeler's files agree only by chance, where those of one part agree.
    answers = likely_answers(draft)
    if not answers or draft.roles.keys() & {"document", "question"}:
        return None
    follow = [agreement_of_labelers(draft, answers[0], own).follows for own in pairs]
    if follow[0] == follow[1]:
        return None
    side = follow.index(False)
    known = {own[1 - side] for own in halves.values()}
    if all(map(column_names.names_a_model, known)):
        # Two runs of one model agree, and a weak model follows no other.
        return None
    # A labeler with only one file has a name that never recurs.
    for name in (name for name in files if name not in halves):
        ways = (own for own in column_names.splits(name) if own[1 - side] in known)
        if (found := next(ways, None)) is None:
            return None
        halves[name] = found
    are_same_items = "text" in draft.roles or draft.share_equal(answers[0], pairs[side]) == 0
    is_question = are_same_items and answers[0] not in table.absent
    labelers, parts = ([halves[name][at] for name in files] for at in (side, 1 - side))
    return Parts(labelers, parts, "question" if is_question else "document")


def join_parts(draft: Draft, parts: Parts) -> list[str]:
    """Credit each file to its labeler. Gives the labelers' names."""
    if parts.role:
        draft.table.columns[_PART], draft.roles[parts.role] = _by_row(draft, parts.parts), _PART
    draft.table.columns[FILE] = _by_row(draft, parts.labelers)
    return list(dict.fromkeys(parts.labelers))


def _by_row(draft: Draft, names: list[str]) -> Column:
    """A column that has, on each row, the name for that row's file."""
    return Column(arrow.from_texts(names)).take(draft.table[FILE].numbered())
