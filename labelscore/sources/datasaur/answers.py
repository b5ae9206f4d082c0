"""A version's answers to row and document questions.

No export of a row project has been seen, so a shape that is not listed here is refused:

    {"line": 0, "answers": {"Q0": "yes"}, "labeledBy": "AUTO"}
    {"0": "yes"}                        with no line, it answers the row at its own place
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from labelscore.errors import InputError, quote
from labelscore.labels.answer_sets import join_answers
from labelscore.labels.document import Absent
from labelscore.models.header import as_text
from labelscore.models.metrics import Section
from labelscore.sources.datasaur.definitions import AnswerMapping, Definitions
from labelscore.sources.datasaur.schema import CONFLICT, SchemaData

_ENTRY_FIELDS = {"line", "labeledBy", "documentId", "metadata"}
_NUMBERED = re.compile(r"Q?(\d+)")
_LINE = re.compile(r"\d{1,9}(\.0+)?")
_SHAPE = 'Expected {"line": 0, "answers": {"0": "an option"}}; see docs/sources/datasaur.md.'

Answers = dict[str, list[Any]]


def count_rows(data: SchemaData, definitions: Definitions, rows: int) -> int:
    """Count the answers that each question needs, in a file that lists this many `rows`."""
    if definitions.by_row or data.row_answers:
        return max(rows or len(data.row_answers or ()), 1)
    return 1


def read_answers(
    data: SchemaData, definitions: Definitions, rows: int, origins: Counter[str | None] | None
) -> Answers:
    """Read one version's answers by question.

    For the reviewer's version, `origins` is given, and counts the answers by their `labeledBy`.
    """
    answered = data.row_answers or data.document_answers or data.document_answer_set
    if not (answered or definitions.by_row or definitions.by_document):
        return {}
    _require_lines(data.row_answers or [], rows)
    by_row = _AnswerGrid(definitions.by_row, rows, origins).fill(
        "rowAnswers", data.row_answers or []
    )
    entries = [{"answers": data.document_answer_set}] if data.document_answer_set else []
    by_document = _AnswerGrid(definitions.by_document, 1, origins).fill(
        "documentAnswers", entries + (data.document_answers or []), one_row=True
    )
    prefix = "document-" if by_row and not definitions.by_document else ""
    # The answer for a document goes with its first row; the other rows are not asked.
    rest = [Absent.NOT_GIVEN] * (rows - 1)
    return by_row | {prefix + key: answer + rest for key, answer in by_document.items()}


def _require_lines(entries: list[Any], rows: int) -> None:
    """Refuse entries without a line if some rows have no entry, since they would shift."""
    if len(entries) == rows:
        return
    for entry in entries:
        if isinstance(entry, dict) and "line" not in entry:
            raise InputError(
                f'it has {rows:,} rows and {len(entries):,} "rowAnswers", and {quote(entry)} has '
                f"no line. {_SHAPE}"
            )


class _AnswerGrid:
    """The answers to one kind of question. Where the file declares none, they pass as written."""

    def __init__(
        self, mappings: dict[str, AnswerMapping], rows: int, origins: Counter[str | None] | None
    ) -> None:
        self._mappings = mappings
        self._rows = rows
        self._origins = origins
        self._answers: Answers = {one.key: [None] * rows for one in mappings.values()}

    def fill(self, name: str, entries: list[Any], *, one_row: bool = False) -> Answers:
        for index, entry in enumerate(entries):
            if entry is not None:
                try:
                    self._add(entry, 0 if one_row else index)
                except InputError as error:
                    raise InputError(f"{name}[{index}] {error}") from None
        return self._answers

    def _add(self, entry: object, place: int) -> None:
        if not isinstance(entry, dict) or (given := _entry_answers(entry)) is None:
            raise InputError(f"is {quote(entry)}. {_SHAPE}")
        row = entry.get("line", place)
        if isinstance(row, str) and _LINE.fullmatch(row):
            row = int(float(row))
        if type(row) is not int or not 0 <= row < self._rows:
            raise InputError(
                f"is for line {quote(row)}, and the lines are 0 to {self._rows - 1:,}. Give "
                'the document\'s "rows", and at most one entry for each.'
            )
        for key, answer in given.items():
            question = self._mappings.get(key) or self._undeclared(key, entry)
            if question.classes is None:
                continue
            if self._mappings:
                answer = _ANSWER_READERS[question.section](answer, question.classes)
            column = self._answers[question.key]
            if self._origins is not None and answer is not None:
                origin = _origin(entry, key)
                self._origins[origin] += 1
                answer = Absent.NOT_GIVEN if origin == CONFLICT else answer
            if column[row] is not None and question.section == "matrices":
                column[row] = _merged(column[row], answer, key)
            elif column[row] is None or (column[row] is Absent.NOT_GIVEN and answer is not None):
                column[row] = answer

    def _undeclared(self, key: str, entry: object) -> AnswerMapping:
        if self._mappings or not (number := _NUMBERED.fullmatch(key)):
            raise InputError(
                f"has {quote(key)}, which is no question's id: {quote(entry)}. {_SHAPE}"
            )
        if number[1] not in self._answers:
            self._answers[number[1]] = [None] * self._rows
        return AnswerMapping(number[1], {})


def _entry_answers(entry: dict[str, Any]) -> dict[str, Any] | None:
    """Return the entry's answers by key, or None if its shape is not known."""
    if "answers" not in entry:
        return {key: value for key, value in entry.items() if key not in _ENTRY_FIELDS}
    given = {} if entry["answers"] is None else entry["answers"]
    # Without a line, another key may be what says which row is meant.
    is_placed = "line" in entry or entry.keys() - _ENTRY_FIELDS == {"answers"}
    return given if isinstance(given, dict) and is_placed else None


def _class(answer: object, classes: dict[str, str]) -> str | None:
    if isinstance(answer, list) and len(answer) <= 1:
        answer = answer[0] if answer else None
    if answer is None:
        return None
    text = answer if isinstance(answer, str) else as_text(answer)
    if not isinstance(text, str):
        raise InputError(f"has {quote(answer)} in place of one answer. {_SHAPE}")
    return classes.get(text, text) or None


def _classes(answer: object, classes: dict[str, str]) -> str | None:
    """Join several answers into one value."""
    texts = (
        str(as_text(one))
        for one in (answer if isinstance(answer, list) else [answer])
        if one is not None
    )
    return join_answers(classes.get(text, text) for text in texts) or None


def _rating(answer: object, _: dict[str, str]) -> object:
    """Read a slider's number, which the API gives as text."""
    return answer if isinstance(answer, str | int | float) and answer != "" else None


_ANSWER_READERS: dict[Section | None, Callable[[object, dict[str, str]], object]] = {
    "matrices": _class,
    "multi_answer": _classes,
    "ratings": _rating,
}


def _origin(entry: dict[str, Any], key: str) -> str | None:
    """Find an answer's `labeledBy`. The API gives it by answer, and an export by entry."""
    origin, notes = entry.get("labeledBy"), entry.get("metadata") or []
    for note in notes if isinstance(notes, list) else [notes]:
        if not isinstance(note, dict) or not isinstance(path := note.get("path"), str):
            raise InputError(f"has the metadata {quote(note)}. {_SHAPE}")
        if path.removeprefix("Q") == key.removeprefix("Q"):
            origin = note.get("labeledBy", origin)
        elif note.get("labeledBy") == CONFLICT and not _NUMBERED.match(path):
            raise InputError(f"has a conflict at {quote(path)}, which is no question. {_SHAPE}")
    if origin is not None and not isinstance(origin, str):
        raise InputError(f"has the labeledBy {quote(origin)}. {_SHAPE}")
    return origin


def _merged(first: object, second: object, key: str) -> object:
    """Merge two entries for one row. An answer wins over a conflict that is listed beside it."""
    if second in (None, Absent.NOT_GIVEN, first):
        return first
    if first is Absent.NOT_GIVEN:
        return second
    raise InputError(
        f"answers {quote(key)} with {quote(second)} where another entry has {quote(first)}. "
        "Keep one."
    )
