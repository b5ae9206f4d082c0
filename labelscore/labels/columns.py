"""Builders that turn labels into integer codes, a whole list at a time for speed."""

import struct
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.answer_sets import SEPARATOR, UNREADABLE, join_answers, split_answers
from labelscore.labels.arrays import Floats, Ints, ints
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, Answers, Spans
from labelscore.labels.document import Absent
from labelscore.models.documents import Span
from labelscore.models.header import as_text

_TOO_MANY = f"it has more than the limit of {limits.CLASSES:,} classes."
# Coding a list has a fixed cost, so the answers of short documents are coded together.
_CODED_AT_ONCE = 128


class _LabelEncoder:
    """Numbers labels as they come. A number is held as a character, since those join fast."""

    def __init__(self) -> None:
        marks = map(chr, count()).__next__
        # To a dict true is 1 and false is 0, so lists of numbers are looked up apart.
        self._plain: defaultdict[Any, str] = defaultdict(marks)
        self._numeric: defaultdict[Any, str] = defaultdict(marks)

    def encode(self, labels: Sequence[Any]) -> str:
        """A character for each label.

        Raises TypeError for a list among the labels, and ValueError when the characters run out.
        """
        if not labels:
            return ""
        look_up = itemgetter(*labels)
        encoded = "".join(look_up(self._plain))
        if True not in self._plain and False not in self._plain:
            return encoded
        kinds = set(map(type, labels))
        if kinds.isdisjoint((int, float)):
            return encoded
        if bool in kinds:
            return self.encode([as_text(label) for label in labels])
        return "".join(look_up(self._numeric))

    def finish(self, encoded: list[str]) -> tuple[list[str], Ints]:
        """The labels as text, and the codes that a block keeps."""
        table = [EMPTY] * (len(self._plain) + len(self._numeric))
        codes: dict[str, int] = {}
        for labels in (self._plain, self._numeric):
            for label, mark in labels.items():
                text = label if isinstance(label, str) else self._text(label, labels)
                if SEPARATOR in text:
                    text = join_answers(split_answers(text))
                if text.strip():
                    table[ord(mark)] = codes.setdefault(text, FIRST_VALUE + len(codes))
                elif label is Absent.NOT_GIVEN:
                    table[ord(mark)] = NOT_GIVEN
        marks = np.frombuffer("".join(encoded).encode("utf-32-le", "surrogatepass"), "<i4")
        return list(codes), np.array(table, np.int32).take(marks)

    def _text(self, label: object, among: dict[Any, str]) -> str:
        if label is None or label is Absent.NOT_GIVEN:
            return ""
        if isinstance(label, tuple):
            return join_answers(str(as_text(member)) for member in label if member is not None)
        return str(as_text(bool(label) if among is self._plain and label in (0, 1) else label))


class AnswerColumn:
    """Gathers one question's answers. A list of answers becomes one value."""

    def __init__(self) -> None:
        self._encoder = _LabelEncoder()
        self._empty = self._encoder.encode([None])
        self._encoded: list[str] = []
        # The answers that wait to be coded, and the same as each document gave them.
        self._waiting: list[Any] = []
        self._waiting_lists: list[tuple[str, list[Any]]] = []
        self._length = 0
        self._fault: str | None = None
        self._is_full = False

    def add(self, first_row: int, answers: list[Any], document: str) -> None:
        """Give the answers from `first_row` on. Rows that were passed over are empty."""
        if passed_over := first_row - self._length:
            self._code_waiting()
            self._encoded.append(self._empty * passed_over)
        self._length = first_row + len(answers)
        self._waiting += answers
        self._waiting_lists.append((document, answers))
        if len(self._waiting) >= _CODED_AT_ONCE:
            self._code_waiting()

    def finish(self, rows: int) -> Answers:
        """The column for this many rows."""
        self.add(rows, [], "")
        self._code_waiting()
        if self._is_full:
            return Answers([], np.full(rows, EMPTY), self._fault)
        values, codes = self._encoder.finish(self._encoded)
        if self._fault and not values:
            # The lists were all empty. With no value, `Answers` would take them for uncoded.
            values = [UNREADABLE]
        return Answers(values, codes, self._fault)

    def _code_waiting(self) -> None:
        try:
            if not self._is_full:
                self._encoded.append(self._encode(self._waiting))
        except ValueError:
            self._fault, self._is_full = _TOO_MANY, True
        self._waiting, self._waiting_lists = [], []

    def _encode(self, answers: list[Any]) -> str:
        if not self._fault:
            try:
                return self._encoder.encode(answers)
            except TypeError:
                self._fault = _not_one_answer(self._waiting_lists)
        # Lists of texts are the usual case, and a joined text is the quickest to look up.
        join = SEPARATOR.join
        try:
            return self._encoder.encode(
                [join(answer) if type(answer) is list else answer for answer in answers]
            )
        except TypeError:
            return self._encoder.encode(list(map(_as_one_value, answers)))


def _not_one_answer(by_document: list[tuple[str, list[Any]]]) -> str:
    document, row, answer = next(
        (document, row, answer)
        for document, answers in by_document
        for row, answer in enumerate(answers, 1)
        if not isinstance(answer, Hashable)
    )
    return (
        f"row {row} of document {quote(document)} has {quote(answer)} in place "
        'of one answer. Give one, or mark the question "multiple".'
    )


def _as_one_value(answer: object) -> Hashable:
    if not isinstance(answer, list):
        return answer if isinstance(answer, Hashable) else UNREADABLE
    if any(isinstance(member, list | dict) for member in answer):
        return UNREADABLE
    return SEPARATOR.join([str(as_text(member)) for member in answer if member is not None])


class SpanBuilder:
    """Gathers one label set's spans."""

    def __init__(self) -> None:
        self.length = 0
        self._encoder = _LabelEncoder()
        self._encoded: list[str] = []
        self._versions: list[int] = []
        self._starts = bytearray()
        self._ends = bytearray()

    def add(self, version: int, spans: list[Span]) -> None:
        """Give one version's spans. Versions come in order."""
        if not spans:
            return
        starts, ends, classes = zip(*spans, strict=True)
        try:
            self._encoded.append(self._encoder.encode(classes))
        except ValueError:
            raise InputError(_TOO_MANY) from None
        self.length += len(spans)
        self._versions.append(version)
        self._starts += struct.pack(f"{len(spans)}q", *starts)
        self._ends += struct.pack(f"{len(spans)}q", *ends)

    def finish(self) -> Spans:
        """The column of all the spans that were given."""
        return Spans(
            *self._encoder.finish(self._encoded),
            version=ints(self._versions).repeat(ints(map(len, self._encoded))),
            start=np.frombuffer(self._starts, np.int64),
            end=np.frombuffer(self._ends, np.int64),
        )


class ConfidenceBuilder:
    """The confidences of one question's answers, or of one label set's spans."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, Floats]] = []

    def add(self, first: int, confidences: list[float | None]) -> None:
        """Give the confidences of the labels from `first` on. None becomes NaN."""
        self._runs.append((first, np.array(confidences, np.float64)))

    def finish(self, labels: int) -> Floats:
        """The column for this many labels, with NaN for those that were passed over."""
        column = np.full(labels, np.nan)
        for first, run in self._runs:
            column[first : first + len(run)] = run
        return column
