"""The exports of labeling tools, whose layouts are known from their headers."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress, takewhile
from typing import Any, NamedTuple

import numpy as np

from labelscore.labels.answer_sets import SEPARATOR
from labelscore.labels.arrays import Mask
from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.models.header import as_text
from labelscore.models.layout import AnswerColumn, Kind
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column
from labelscore.sources.table.heading import find_roles, named_by_option
from labelscore.sources.table.proposing.draft import Draft

_ANSWER, _INPUT = "Answer.", "Input."
_PACKED = "Answer.taskAnswers"
_RATING = re.compile(r'\[\{"(rating|number)":')


class Tool(NamedTuple):
    """A tool's export, as far as its header tells."""

    name: str
    # A header that has all these is the tool's.
    marks: set[str]
    # The columns that have a role, where the export has them.
    roles: dict[str, str]
    # Whether a column is the tool's own record of the work.
    is_bookkeeping: Callable[[str], bool]
    # Gives the columns with their cells as plain answers.
    unpack: Callable[[dict[str, Column]], dict[str, Column]] = dict


def _unpack_label_studio(columns: dict[str, Column]) -> dict[str, Column]:
    """Several choices, ratings, numbers and taxonomies are written as JSON."""

    def plain(cell: str) -> str:
        found = _parsed(cell)
        if isinstance(found, list) and len(found) == 1:
            found = found[0]
        match found:
            case {"start": _}:
                return cell
            case {"choices": list(choices)}:
                return SEPARATOR.join(map(str, choices))
            case {"rating": number} | {"number": number}:
                return str(number)
            case {"taxonomy": [*paths]} if all(isinstance(path, list) for path in paths):
                return SEPARATOR.join(" > ".join(map(str, path)) for path in paths)
        return cell

    return {n: _mapped(own, plain) if own.contains("{") else own for n, own in columns.items()}


def _unpack_mturk(columns: dict[str, Column]) -> dict[str, Column]:
    """A form's answers may be one JSON cell, and a choice a true or false for each option."""
    columns = dict(columns)
    if (packed := columns.pop(_PACKED, None)) is not None:
        cells, rows = packed.coded
        forms = [dict(_fields(_parsed(cell), _ANSWER[:-1])) for cell in cells]
        for name in dict.fromkeys(name for form in forms for name in form):
            columns[name] = Column(arrow.from_texts(form.get(name, "") for form in forms)).take(
                rows
            )
    columns = _with_radio_buttons_named(columns)
    groups: dict[str, list[str]] = {}
    for name, column in columns.items():
        is_ticked = {*map(fold, column.counts)} <= {"true", "false"}
        if name.startswith(_ANSWER) and name.count(".") > 1 and is_ticked:
            groups.setdefault(name.rpartition(".")[0], []).append(name)
    for question, names in (group for group in groups.items() if len(group[1]) > 1):
        ticks = [_ticks(columns.pop(name)) for name in names]
        classes = [name.rpartition(".")[2] for name in names]
        chosen = (SEPARATOR.join(compress(classes, row)) for row in zip(*ticks, strict=True))
        columns[question] = Column(arrow.from_texts(chosen))
    return columns


def _with_radio_buttons_named(columns: dict[str, Column]) -> dict[str, Column]:
    """Columns such as `Answer.billing.on` are one question's options, if no row ticks two."""
    names = [name for name in columns if name.startswith(_ANSWER) and name.endswith(".on")]
    if len(names) < 2 or np.any(sum(_ticks(columns[name]) for name in names) > 1):
        return columns
    options = {name: f"{_ANSWER}choice.{name[len(_ANSWER) : -len('.on')]}" for name in names}
    return {options.get(name, name): column for name, column in columns.items()}


def _ticks(column: Column) -> Mask:
    return column.coded.where(lambda cell: fold(cell) == "true")


def _unpack_doccano(columns: dict[str, Column]) -> dict[str, Column]:
    """Where an item takes one class, an empty list is an item that the user never opened."""
    labels = columns.get("label")
    if labels is None or not labels.holds_lists or labels.contains(SEPARATOR):
        return columns
    return columns | {"label": _mapped(labels, lambda cell: "" if cell == "[]" else cell)}


def _fields(found: Any, name: str) -> Iterator[tuple[str, str]]:
    """The cells that MTurk writes for a form when it gives each field a column."""
    if isinstance(found, list) and name == _ANSWER[:-1]:
        found = found[0] if found else {}
    if isinstance(found, dict):
        for key, value in found.items():
            yield from _fields(value, f"{name}.{key}")
    elif found is not None:
        yield name, json.dumps(found) if isinstance(found, list) else str(as_text(found))


_LABEL_STUDIO = {"annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_TOOLS = (
    Tool(
        "MTurk",
        {"HITId", "WorkerId", "AssignmentId"},
        {"id": "HITId", "labeler": "WorkerId"},
        lambda name: not name.startswith((_ANSWER, _INPUT)),
        _unpack_mturk,
    ),
    Tool(
        "Label Studio",
        {"annotation_id", "annotator", "id"},
        {"labeler": "annotator"},
        _LABEL_STUDIO.__contains__,
        _unpack_label_studio,
    ),
    Tool(
        "doccano",
        {"id", "text", "Comments"},
        {},
        {"Comments", "relations"}.__contains__,
        _unpack_doccano,
    ),
    Tool("doccano", {"text", "entities", "relations"}, {}, {"relations"}.__contains__),
)


def with_tools_layout(draft: Draft, *, is_source: bool) -> Draft:
    """The draft with what is known of its tool's export, if its header shows one."""
    table, options = draft.table, draft.options
    if not (tool := tool_of(table.columns)):
        return draft
    table = replace(table, columns={_respelled(n, tool): own for n, own in table.columns.items()})
    rated = [name for name, own in table.columns.items() if any(map(_RATING.match, own.sample))]
    table = replace(table, columns=tool.unpack(table.columns))
    if (who := tool.roles.get("labeler")) and not (is_unlabeled := table[who].blanks()).all():
        # A task that nobody has done has a row too.
        table = table.only(~is_unlabeled)
    roles = find_roles(list(table.columns), options, is_source=is_source)
    # An option has the last word on a role, and on a column.
    settled = {*roles.values(), *map(table.find, [*options.ignore_column, *options.score_column])}
    for role, name in tool.roles.items():
        roles |= {} if name in settled or named_by_option(role, options) else {role: name}
    draft = replace(draft, table=table, roles=roles)
    named = set(map(table.find, options.score_column))
    draft.settle(
        tool=tool.name,
        unused=[name for name in draft.free() if tool.is_bookkeeping(name) and name not in named],
        answers=[AnswerColumn(name=n, kind=Kind.RATING) for n in rated if not options.as_classes],
    )
    return draft


def count_spare_cells(names: list[str]) -> int:
    """How many columns at a header's end are its tool's own. MTurk's rows stop before those."""
    if not (tool := tool_of(names)):
        return 0
    last_first = (_respelled(name, tool) for name in reversed(names) if name)
    return len(list(takewhile(tool.is_bookkeeping, last_first)))


def came_with_the_item(column: str) -> bool:
    """Whether MTurk names this column as a task's input, which is no worker's answer."""
    return column.startswith(_INPUT)


def tool_of(names: Iterable[str]) -> Tool | None:
    """The tool whose export has these columns, if there is one."""
    plain = set(map(plain_name, names))
    return next((tool for tool in _TOOLS if plain.issuperset(map(plain_name, tool.marks))), None)


def _respelled(name: str, tool: Tool) -> str:
    """A column's name in the tool's own letter case, where somebody has changed that."""
    known = {plain_name(one): one for one in (*tool.marks, *_LABEL_STUDIO, _PACKED)}
    start, dot, rest = name.partition(".")
    if dot and start.lower() in ("answer", "input"):
        name = f"{start.title()}.{rest}"
    return known.get(plain_name(name), name)


def question_of(column: str) -> str:
    """A column's name, without what MTurk puts around that of a question."""
    if not column.startswith(_ANSWER):
        return column
    return column.removeprefix(_ANSWER).removesuffix(".label").removesuffix(".labels")


def _parsed(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell) if cell.startswith(("[", "{")) else None
    return None


def _mapped(column: Column, change: Callable[[str], str]) -> Column:
    cells, rows = column.coded.map(change)
    return Column(arrow.from_texts(cells)).take(rows)
