"""What a table's cells hold: one answer, several, a rating or spans."""

import ast
import json
import math
import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any

from labelscore.errors import InputError
from labelscore.labels.answer_sets import EMPTY_LIST, SEPARATOR, join_answers
from labelscore.models.header import as_text
from labelscore.models.options import Options
from labelscore.sources.span_shapes import is_span
from labelscore.sources.table.column import Column

# Python's parser is not made for long hostile text, so a longer cell has to be JSON.
_LONGEST_LITERAL = 100_000
# pandas saves a cell that holds a set or a tuple in these forms.
_SET_OR_TUPLE = re.compile(r"^\s*[({](['\"\d].*)[)}]\s*$", re.DOTALL)
_EMPTY_LITERALS = ("set()", "()")


class Kind(Enum):
    ONE_ANSWER = auto()
    SEVERAL_ANSWERS = auto()
    RATING = auto()
    SPANS = auto()


def kind_of(columns: Iterable[Column], options: Options) -> Kind:
    """What the options say that these columns' cells are, or else what their form shows."""
    columns = list(columns)
    if options.ratings and options.multi_answer:
        raise InputError("its cells cannot be both ratings and several answers. Give one flag.")
    if options.ratings:
        return Kind.RATING
    if any(map(holds_spans, columns)):
        return Kind.SPANS
    if options.multi_answer or any(column.holds_lists for column in columns):
        return Kind.SEVERAL_ANSWERS
    if not options.as_classes and any(are_written_lists(column.counts) for column in columns):
        return Kind.SEVERAL_ANSWERS
    return Kind.ONE_ANSWER


def commonest_kind(columns: list[Column], options: Options) -> Kind:
    """The kind of the labelers' cells, where no reviewer's column shows it.

    Labelers come in several columns, so one column of lists, such as tags or embeddings, does not
    decide it.
    """
    kinds = [kind_of([column], options) for column in columns]
    plain = kinds.count(Kind.ONE_ANSWER)
    return Kind.ONE_ANSWER if plain > 1 and len(kinds) - plain == 1 else kind_of(columns, options)


def holds_spans(column: Column) -> bool:
    """Whether the column has a list of spans, and mostly lists."""
    cells = [cell for cell in column.counts if cell.lstrip().startswith("[")]
    if sum(column.counts[cell] for cell in cells) * 2 <= column.counts.total():
        return False
    first = next(filter(None, map(as_list, cells)), None)
    return first is not None and is_span(first[0])


def are_written_lists(cells: Mapping[str, int]) -> bool:
    """Whether most cells, counted by their text, are written lists, sets or tuples."""
    opening = {cell: times for cell, times in cells.items() if cell.lstrip()[:1] in ("[", "(", "{")}
    if 2 * sum(opening.values()) <= sum(cells.values()):
        return False
    lists = {cell: found for cell in opening if (found := _as_answers(cell)) is not None}
    # An interval such as [0, 5] is a class, so some list has to differ in length or hold a text.
    are_pairs = all(len(one) == 2 and not isinstance(one[0], str) for one in lists.values())
    return 2 * sum(map(opening.__getitem__, lists)) > sum(cells.values()) and not are_pairs


def as_value(cell: str, kind: Kind, options: Options) -> str:
    """A cell as a block keeps it."""
    if not cell.strip():
        return ""
    if kind is Kind.SEVERAL_ANSWERS:
        return join_answers(split_cell(cell, options.multi_answer)) or EMPTY_LIST
    if kind is Kind.RATING and as_number(cell) is not None:
        return cell.strip().replace(",", ".")
    return cell


def split_cell(cell: str, separator: str | None) -> list[str]:
    """The answers in a cell, which may be a list, set or tuple as JSON or Python writes it."""
    if (listed := _as_answers(cell)) is not None:
        return [str(as_text(answer)) for answer in listed if answer is not None]
    return cell.split(SEPARATOR if SEPARATOR in cell else separator or SEPARATOR)


def _as_answers(cell: str) -> list[Any] | None:
    return [] if cell.strip() in _EMPTY_LITERALS else as_list(_SET_OR_TUPLE.sub(r"[\1]", cell))


def as_list(cell: str) -> list[Any] | None:
    """The list that a cell spells, in JSON or as pandas saves one. None if it is no list."""
    if not (cell := cell.strip()).startswith("["):
        return None
    try:
        found = json.loads(cell)
    except (ValueError, RecursionError):
        found = _python_literal(cell) if len(cell) <= _LONGEST_LITERAL else None
    return found if isinstance(found, list) else None


def as_number(cell: str) -> float | None:
    """The finite number in a cell, with a decimal point or comma."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _python_literal(cell: str) -> object:
    # NumPy writes no commas between texts, and Python would run them together.
    if "," not in cell:
        cell = "', '".join(part for line in cell.split("'\n '") for part in line.split("' '"))
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
