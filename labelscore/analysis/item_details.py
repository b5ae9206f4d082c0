"""From a pair's codes to the item that people see."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from labelscore.labels.arrays import Ints, concatenate
from labelscore.models.findings import Excerpt, Item, MatrixName, Position, Span
from labelscore.models.options import Options
from labelscore.models.results import Class, Named
from labelscore.scoring.pairs import NO_SPAN, RowPairs, SpanPairs
from labelscore.scoring.scored_run import BlockPairs, ScoredRun
from labelscore.scoring.selection import Selection

# In code points: on each side of a span, and of a row or span itself.
_CONTEXT = 60
_LONGEST = 500


def classes_of(scored_run: ScoredRun, matrix: int) -> tuple[list[str], list[str]]:
    """Ids and names by class code. The empty class's are blank, as no other's can be."""
    axis = scored_run.axes[matrix]
    found = [spelling.text for spelling in scored_run.counts.matrices[matrix].found]
    return ["", *axis.class_ids, *found], ["", *axis.class_names, *found]


def by_block(
    scored_run: ScoredRun, selection: Selection, options: Options | None = None
) -> Iterator[list[BlockPairs]]:
    """Each block's pairs of all the selected matrices."""
    for _, parts in groupby(scored_run.pairs(selection, options), lambda one: one.first_document):
        yield list(parts)


def extent(part: BlockPairs, at: Ints) -> tuple[Ints, Ints]:
    """Where these pairs start and end: a row twice, or what covers both sides' spans."""
    pairs = part.pairs
    if isinstance(pairs, RowPairs):
        return pairs.row[at], pairs.row[at]
    assert isinstance(pairs, SpanPairs)
    truth, predicted = pairs.truth_span[at], pairs.predicted_span[at]
    truth = np.where(truth == NO_SPAN, predicted, truth)
    predicted = np.where(predicted == NO_SPAN, truth, predicted)
    return (
        np.minimum(pairs.start[truth], pairs.start[predicted]),
        np.maximum(pairs.end[truth], pairs.end[predicted]),
    )


class Describer:
    def __init__(self, scored_run: ScoredRun) -> None:
        self._evaluation = scored_run
        self._classes: dict[int, tuple[list[str], list[str]]] = {}

    @cached_property
    def labelers(self) -> list[Named]:
        return [Named(id=id_, name=name) for id_, name in self._evaluation.counts.labelers.items()]

    def matrix(self, matrix: int) -> MatrixName:
        axis = self._evaluation.axes[matrix]
        return MatrixName(id=axis.id, name=axis.name, kind=axis.kind)

    def class_(self, matrix: int, code: int) -> Class:
        if matrix not in self._classes:
            self._classes[matrix] = classes_of(self._evaluation, matrix)
        ids, names = self._classes[matrix]
        return Class(id=ids[code], name=names[code]) if code else Class(id=None, name=None)

    def page(
        self, parts: list[BlockPairs], chosen: list[Ints], first: int, last: int
    ) -> list[Item]:
        """Some of one block's chosen pairs, by document, matrix, position and labeler."""
        first = max(first, 0)
        if first >= min(last, sum(map(len, chosen))):
            return []
        columns = [
            (part.document[at], np.full(len(at), index), *extent(part, at), part.labeler[at], at)
            for index, (part, at) in enumerate(zip(parts, chosen, strict=True))
        ]
        keys = [concatenate(column) for column in zip(*columns, strict=True)]
        order = np.lexsort(keys[::-1])[first:last]
        return [self._item(parts[keys[1][index]], keys[-1][index]) for index in order]

    def place(self, part: BlockPairs, at: int) -> dict[str, Any]:
        """The fields of `Place`."""
        document = part.document[at] - part.first_document
        block, content = part.block, part.block.contents[document]
        start, end = (int(side[0]) for side in extent(part, np.array([at])))
        fields: dict[str, Any] = {
            "document": Named(id=block.documents[document], name=block.names[document]),
            "matrix": self.matrix(part.matrix),
        } | dict.fromkeys(["row", "row_id", "position", "excerpt"])
        if isinstance(part.pairs, SpanPairs):
            excerpt = _around(content.text, start, end) if content.text else None
            return fields | {"position": Position(start=start, end=end), "excerpt": excerpt}
        # A question about a whole document has one row, and its text is the document's.
        whole = content.text if block.rows[document] == 1 else None
        text = (content.rows[start] if content.rows else None) or whole
        return fields | {
            "row": start + 1,
            "row_id": content.row_ids[start] if content.row_ids else None,
            "excerpt": _around(text, 0, len(text)) if text else None,
        }

    def _item(self, part: BlockPairs, at: int) -> Item:
        pairs = part.pairs
        truth_span = predicted_span = None
        if isinstance(pairs, SpanPairs):
            text = part.block.contents[part.document[at] - part.first_document].text
            truth_span = _span(pairs, pairs.truth_span[at], text)
            predicted_span = _span(pairs, pairs.predicted_span[at], text)
        return Item(
            **self.place(part, at),
            labeler=self.labelers[part.labeler[at]],
            truth=self.class_(part.matrix, pairs.truth[at]),
            predicted=self.class_(part.matrix, pairs.predicted[at]),
            truth_span=truth_span,
            predicted_span=predicted_span,
        )


def _span(pairs: SpanPairs, span: int, text: str | None) -> Span | None:
    if span == NO_SPAN:
        return None
    start, end = int(pairs.start[span]), int(pairs.end[span])
    return Span(start=start, end=end, text=_around(text, start, end).text if text else None)


def _around(text: str, start: int, end: int) -> Excerpt:
    first, last = max(start - _CONTEXT, 0), end + _CONTEXT
    inside = text[start : min(end, start + _LONGEST + 1)]
    before, after = text[first:start], text[end:last]
    # Cut between words, where there are any.
    if first > 0:
        before = f"…{before.partition(' ')[2] or before}"
    if last < len(text):
        after = f"{after.rpartition(' ')[0] or after}…"
    return Excerpt(
        before=before,
        text=inside if len(inside) <= _LONGEST else f"{inside[:_LONGEST]}…",
        after=after,
    )
