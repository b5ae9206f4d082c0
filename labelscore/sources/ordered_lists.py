"""Refusing lists whose order matters, such as tags, where a set of answers is expected.

Read as sets, `[1, 0, 0]` and `[0, 0, 1]` would be equal, and a model would seem perfect.
"""

import re
from collections.abc import Iterable

from labelscore.errors import InputError
from labelscore.labels.names import fold

_TAG = re.compile(r"o|[bieslu]-.+")
_BINARY = {"0", "1", "true", "false"}


def refuse_ordered_lists(lists: Iterable[Iterable[object]], what: str) -> None:
    """Stop at lists of tags, of votes, or of a 0 or 1 for each class. `what` names them."""
    rows = {tuple(fold(str(member)) for member in row) for row in lists} - {(), ("",)}
    members = {member for row in rows for member in row}
    repeating = sum(len(row) > len(set(row)) for row in rows)
    # With two classes, [0, 1] and [1, 0] repeat nothing.
    if members <= _BINARY and (repeating or (len(rows) > 1 and {*map(len, rows)} == {2})):
        raise InputError(
            f"Found lists of 0 and 1 as {what}. List each item's classes by name or, if there is "
            "a place for each class, give them to labelscore.score_answers as one numpy.array."
        )
    are_tags = all(map(_TAG.fullmatch, members)) and (repeating or {"o"} < members)
    are_numbered_tags = all(map(str.isdigit, members)) and 2 * repeating > len(rows)
    if are_tags or are_numbered_tags:
        raise InputError(
            f"Found lists of tags as {what}. Give them, spelled like B-PER, to "
            "labelscore.score_tags, or save them as a CoNLL file."
        )
    if 4 * repeating > len(rows) and repeating > 2 and len({*map(len, rows)}) <= 2:
        raise InputError(
            f"Found lists that repeat a class as {what}. If they are votes, give a column for "
            "each labeler, or a line for each label."
        )
