"""Predictions as Arrow rows, which can be sorted on disk."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from labelscore.labels.arrays import Ints, ints
from labelscore.labels.batches.texts import by_document
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, Answers, Block, Content
from labelscore.labels.joining.lookup import TextColumn, end_to_end, row_texts
from labelscore.labels.joining.matching import Matcher
from labelscore.labels.texts import as_texts
from labelscore.labels.warnings import Warnings
from labelscore.sources.table import arrow
from labelscore.sources.table.column import Column

# No table has this text, so it stands for an answer that was not given.
_NOT_GIVEN = "\0"
_NUMBERS = ("confidence", "complement")


class PredictionRows:
    """Turns blocks of predictions that are like the first into Arrow rows, and back."""

    def __init__(self, first: Block) -> None:
        self._has_ids, self._has_texts = Matcher(first).by_row, Matcher(first).has_texts
        self._answers = {
            key: own.take(ints()).with_used_values() for key, own in first.answers.items()
        }
        self._empty = replace(
            first,
            documents=[],
            names=[],
            rows=ints(),
            contents=[],
            version_document=ints(),
            version_labeler=ints(),
            answers=self._answers,
            meta={},
            row_meta={},
            table_rows=None,
            file_rows=None,
            piece=None,
        )

    def batch(self, block: Block, first: int) -> Any:
        """A block's rows, which are numbered in the order of their file from `first` on."""
        rows = int(block.rows.sum())
        order = np.arange(rows) if block.table_rows is None else block.table_rows.astype(np.int64)
        columns = {"order": arrow.from_numpy(first + order)}
        if self._has_ids:
            columns["document"] = _spelled(
                block.documents, np.arange(len(block.rows)).repeat(block.rows)
            )
            columns["id"] = _as_arrow(end_to_end([one.row_ids or [] for one in block.contents]))
        if self._has_texts:
            columns["text"] = _as_arrow(row_texts(block))
        for number, (key, like) in enumerate(self._answers.items()):
            answers = block.answers[key]
            columns[f"answer {number}"] = _spelled(["", _NOT_GIVEN, *answers.values], answers.codes)
            for name in (name for name in _NUMBERS if getattr(like, name) is not None):
                numbers = getattr(answers, name)
                numbers = np.full(rows, np.nan) if numbers is None else numbers.astype(np.float64)
                columns[f"{name} {number}"] = arrow.from_numpy(numbers)
        return pa.record_batch(columns)

    def block(self, rows: Any) -> Block:
        """The block of these rows, of which there may be None."""
        if not rows:
            return replace(self._empty, warnings=Warnings())
        documents, codes = [""], np.zeros(len(rows), np.int8)
        if self._has_ids:
            documents, codes = Column(rows["document"]).coded
        order, sizes = codes.argsort(kind="stable"), np.bincount(codes)
        texts, ids = (
            by_document([Column(rows[name]).packed(0, len(rows))], order, sizes)
            if name in rows.column_names
            else [None] * len(sizes)
            for name in ("text", "id")
        )
        return replace(
            self._empty,
            documents=documents,
            names=documents,
            rows=sizes,
            contents=[Content(rows=own, row_ids=id_) for own, id_ in zip(texts, ids, strict=True)],
            version_document=np.arange(len(sizes)),
            version_labeler=np.zeros(len(sizes), np.int64),
            answers={
                key: self._answers_of(rows, number, like).take(order)
                for number, (key, like) in enumerate(self._answers.items())
            },
            warnings=Warnings(),
        )

    def _answers_of(self, rows: Any, number: int, like: Answers) -> Answers:
        texts, codes = Column(rows[f"answer {number}"]).coded
        known = {"": EMPTY, _NOT_GIVEN: NOT_GIVEN}
        values = [text for text in texts if text not in known]
        known |= {value: code for code, value in enumerate(values, FIRST_VALUE)}
        confidence, complement = (
            None if getattr(like, name) is None else arrow.to_numpy(rows[f"{name} {number}"])
            for name in _NUMBERS
        )
        recoded = ints(map(known.__getitem__, texts)).astype(np.int32)[codes]
        return Answers(values, recoded, None, confidence, complement, like.column)


def _as_arrow(texts: TextColumn) -> Any:
    return as_texts(texts).to_arrow().view(pa.large_string())


def _spelled(values: Iterable[str], codes: Ints) -> Any:
    return arrow.from_texts(values).take(arrow.from_numpy(codes))
