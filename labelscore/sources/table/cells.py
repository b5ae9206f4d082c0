"""What a table's cells hold: one answer, several, a rating or spans."""

import ast
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.answer_sets import EMPTY_LIST, SEPARATOR, join_answers
from labelscore.labels.arrays import Floats
from labelscore.labels.names import fold
from labelscore.models.header import as_text
from labelscore.models.layout import Kind
from labelscore.models.options import Options
from labelscore.sources.span_shapes import is_span
from labelscore.sources.table.column import Column

# The kinds whose cells hold several answers.
LISTS = (Kind.SEVERAL_ANSWERS, Kind.VECTOR)
# How R, pandas, SQL and spreadsheets write a missing value, folded.
MISSING_MARKS = frozenset({"na", "n/a", "nan", "null", "#n/a", "<na>"})

# Python's parser is not made for long hostile text, so a longer cell has to be JSON.
_LONGEST_LITERAL = 100_000
# pandas saves a cell that holds a set or a tuple in these forms.
_SET_OR_TUPLE = re.compile(r"^\s*[({](['\"\d].*)[)}]\s*$", re.DOTALL)
# One item of a printed list: a text in either kind of quotation marks, a NumPy scalar's type, or a
# number. The last group is the space that NumPy's arrays have in place of a comma.
_ITEM = re.compile(
    r"""(?:np\.\w+(?=\()|('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[\w.+-]++))"""
    r"""(\s++(?=['"\w.+-]))?"""
)
_EMPTY_LITERALS = ("set()", "()")


def kind_of(columns: Iterable[Column], options: Options) -> Kind:
    """What the options say that these columns' cells are, or else what their form shows."""
    if options.ratings and options.multi_answer:
        raise InputError("its cells cannot be both ratings and several answers. Give one flag.")
    if options.ratings:
        return Kind.RATING
    columns = list(columns)
    if any(map(holds_spans, columns)):
        return Kind.SPANS
    cells = sum((column.counts for column in columns), Counter[str]())
    has_lists = any(one.holds_lists for one in columns) or any(SEPARATOR in one for one in cells)
    if not (options.multi_answer or has_lists) and options.as_classes:
        return Kind.ONE_ANSWER
    if _are_vectors(cells, options.multi_answer):
        return Kind.VECTOR
    if options.multi_answer or has_lists or any(are_written_lists(one.counts) for one in columns):
        return Kind.SEVERAL_ANSWERS
    return Kind.ONE_ANSWER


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
    if kind in LISTS:
        return join_answers(answers_in(cell, kind, options)) or EMPTY_LIST
    if kind is Kind.RATING and as_number(cell) is not None:
        return cell.strip().replace(",", ".")
    return cell


def answers_in(cell: str, kind: Kind, options: Options) -> list[str]:
    """The answers in a cell of this kind. A vector's classes are its places, counted from 0."""
    if kind is Kind.VECTOR and (vector := _as_vector(cell, options.multi_answer)):
        return [str(place) for place, is_given in enumerate(vector) if is_given]
    return split_cell(cell, options.multi_answer) if kind in LISTS else [cell]


def _are_vectors(cells: Iterable[str], separator: str | None) -> bool:
    """Whether all cells, but for missing values, are equally long lists of 0 and 1."""
    filled = (cell for cell in cells if fold(cell) not in MISSING_MARKS)
    lengths = (len(_as_vector(cell, separator)) for cell in filled)
    return (first := next(lengths, 0)) > 1 and all(length == first for length in lengths)


def _as_vector(cell: str, separator: str | None) -> list[bool]:
    members = [fold(member) for member in split_cell(cell, separator)]
    is_binary = {"0", "1", "false", "true"}.issuperset(members)
    return [member in ("1", "true") for member in members] if is_binary else []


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
    # NumPy prints a long array with "..." in place of most of it.
    return found if isinstance(found, list) and ... not in found else None


def as_matrix(cells: list[str]) -> Floats | None:
    """The equally long lists of numbers that cells hold, or None. A blank cell is a row of NaN."""
    is_filled = [fold(cell) not in {"", *MISSING_MARKS} for cell in cells]
    try:
        rows = np.array([split_cell(cell, None) for cell in compress(cells, is_filled)], np.float64)
    except ValueError:
        return None
    if rows.ndim != 2:
        return None
    matrix = np.full((len(cells), rows.shape[1]), np.nan)
    matrix[is_filled] = rows
    return matrix


def as_number(cell: str) -> float | None:
    """The finite number in a cell, with a decimal point or comma."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _python_literal(cell: str) -> object:
    # Python would run NumPy's texts together, since there are no commas between them.
    cell = _ITEM.sub(lambda item: (item[1] or "") + ("," if item[2] else ""), cell)
    try:
        return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
