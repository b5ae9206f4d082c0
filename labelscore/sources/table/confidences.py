"""Columns that hold the confidence of another column's answers."""

from collections import Counter
from collections.abc import Collection

from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.sources.table.cells import as_number
from labelscore.sources.table.column import Column
from labelscore.sources.table.column_names import confidence_owner, without_answer_ending
from labelscore.sources.table.table import Table
from labelscore.sources.table.vocabulary import MISSING_MARKS


def named_confidences(table: Table, names: Collection[str]) -> dict[str, str]:
    """Among these columns, the `NAME_confidence` of each column NAME that has one."""
    stems = Counter(map(without_answer_ending, names))
    by_plain_name = {
        stem: name for name in names if stems[stem := without_answer_ending(name)] == 1
    } | {plain_name(name): name for name in names}
    found: dict[str, str] = {}
    for name in sorted(names, key=_is_score):
        owner = by_plain_name.get(confidence_owner(name) or "")
        if owner and _holds_confidences(name, table.columns[name]):
            found.setdefault(owner, name)
    return found


def lone_confidence(table: Table, names: Collection[str], answers: str) -> str | None:
    """Among these columns, the confidence of a table's one column of answers."""
    if named := named_confidences(table, {*names, answers}).get(answers):
        return named
    bare = (name for name in sorted(names, key=_is_score) if confidence_owner(name) == "")
    return next((name for name in bare if _holds_confidences(name, table.columns[name])), None)


def _is_score(name: str) -> bool:
    return plain_name(name).endswith("score")


def _holds_confidences(name: str, column: Column) -> bool:
    filled = (cell for cell in column.sample if fold(cell) not in MISSING_MARKS)
    cells = {cell: as_number(cell.strip().removesuffix("%")) for cell in filled}
    numbers = [number for number in cells.values() if number is not None]
    if _is_score(name):
        # A score may as well be a rating or a class, unless it looks like a probability.
        return all(0 <= one <= 1 for one in numbers) and any(0 < one < 1 for one in numbers)
    return len(numbers) * 2 > len(cells)
