"""From a pair's codes to the item that people see."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, concatenate
from labelscore.labels.block import Block, Content
from labelscore.labels.item_ids import row_id
from labelscore.models.findings import Excerpt, Item, MatrixName, Position, Span
from labelscore.models.options import Options
from labelscore.models.results import Class, Named
from labelscore.report.wording import distinct_names, row_name
from labelscore.scoring.pairs import NO_SPAN, RowPairs, SpanPairs
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# These are in code points: what is shown on each side of a span, and of a row or span itself.
_CONTEXT = 60
_LONGEST_SHOWN = 500
# A page repeats a text for each labeler, so even a full text has to end somewhere.
_LONGEST_FULL_TEXT = 100_000


class InPiece(NamedTuple):
    """What a piece of a large table does not show of a document that other pieces may share."""

    rows_before: int
    # Whether the document has one row in the whole table.
    has_one_row: bool


def by_block(
    scored_run: ScoredRun, selection: Selection, options: Options | None = None
) -> Iterator[list[BlockPairs]]:
    """Yield each block's pairs of all the selected matrices together."""
    for _, parts in groupby(scored_run.pairs(selection, options), lambda one: one.first_document):
        yield list(parts)


def extent(part: BlockPairs, at: Ints) -> tuple[Ints, Ints]:
    """Find where these pairs start and end.

    For a row, both are its number. For spans, the range covers the spans of both sides.
    """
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
    """Turns codes and positions into named items. Names are cached, since a page can be long."""

    def __init__(self, scored_run: ScoredRun) -> None:
        self._run = scored_run
        self._classes_of = cache(
            lambda matrix: scored_run.targets[matrix].classes(
                scored_run.counts.matrices[matrix].found
            )
        )
        self.class_ = cache(self._class)

    @cached_property
    def labelers(self) -> list[Named]:
        """The labelers by code."""
        return [Named(id=id_, name=name) for id_, name in self._run.counts.labelers.items()]

    @cached_property
    def matrices(self) -> list[MatrixName]:
        """The questions and label sets by index."""
        return [
            MatrixName(id=target.id, name=target.name, kind=target.kind)
            for target in self._run.targets
        ]

    @cached_property
    def _matrix_titles(self) -> dict[str, str]:
        return distinct_names(self.matrices)

    @cached_property
    def _document_titles(self) -> dict[str, str]:
        """Titles for just the documents that share a name, since there can be millions in all."""
        counts = self._run.counts
        uses = Counter(counts.names)
        named = zip(counts.documents, counts.names, strict=True)
        return distinct_names(Named(id=id_, name=name) for id_, name in named if uses[name] > 1)

    def _class(self, matrix: int, code: int) -> Class:
        ids, names = self._classes_of(matrix)
        return Class(id=ids[code], name=names[code]) if code else Class(id=None, name=None)

    def page(
        self, parts: list[BlockPairs], chosen: list[Ints], first: int, last: int
    ) -> list[Item]:
        """Describe some of a block's chosen pairs, by document, matrix, position and labeler."""
        first = max(first, 0)
        if first >= min(last, sum(map(len, chosen))):
            return []
        columns = [
            (part.document[at], np.full(len(at), index), *extent(part, at), part.labeler[at], at)
            for index, (part, at) in enumerate(zip(parts, chosen, strict=True))
        ]
        keys = [concatenate(column) for column in zip(*columns, strict=True)]
        order = np.lexsort(keys[::-1])[first:last]
        rows = zip(*(key[order].tolist() for key in keys), strict=True)
        return [
            Item(**self.pair(parts[index], at, start, end), labeler=self.labelers[labeler])
            for _, index, start, end, labeler, at in rows
        ]

    def pair(self, part: BlockPairs, at: int, start: int, end: int) -> dict[str, Any]:
        """Build the fields of `Item` but its labeler. `start` and `end` are the pair's `extent`."""
        pairs, block, document = part.pairs, part.block, int(part.document[at])
        truth_span = predicted_span = None
        if isinstance(pairs, SpanPairs):
            text = block.contents[document - part.first_document].text
            truth_span = _span(pairs, pairs.truth_span[at], text)
            predicted_span = _span(pairs, pairs.predicted_span[at], text)
        return self.place(block, part.first_document, document, part.matrix, start, end) | {
            "truth": self.class_(part.matrix, int(pairs.truth[at])),
            "predicted": self.class_(part.matrix, int(pairs.predicted[at])),
            "truth_span": truth_span,
            "predicted_span": predicted_span,
        }

    def place(
        self,
        block: Block,
        first_document: int,
        document: int,
        matrix: int,
        start: int,
        end: int,
        in_piece: InPiece | None = None,
    ) -> dict[str, Any]:
        """Build the fields of `Place`. For a question, `start` and `end` are the row, from 0."""
        in_block, named = document - first_document, self.matrices[matrix]
        if named.kind == "label_set":
            where, fields = _span_place(block.contents[in_block], start, end)
            fields["id"] = block.documents[in_block]
        else:
            where, fields = _row_place(block, in_block, start, in_piece)
        id_, name = block.documents[in_block], block.names[in_block]
        title = f"{where}, {self._matrix_titles[named.id]}"
        # A project's only document is not worth naming, and a table's has a made-up name.
        if len(self._run.counts.documents) > 1:
            shown = self._document_titles.get(id_, name)
            title = f"document {shown}, {title}" if shown.isdigit() else f"{shown}, {title}"
        return fields | {"title": title, "document": {"id": id_, "name": name}, "matrix": named}


def _row_place(
    block: Block, document: int, row: int, in_piece: InPiece | None
) -> tuple[str, dict[str, Any]]:
    content, is_only_row = block.contents[document], block.rows[document] == 1
    # A question about a whole document has one row, and its text is the document's.
    text = (content.rows[row] if content.rows else None) or (content.text if is_only_row else None)
    own_id = content.row_ids[row] if content.row_ids else None
    file_row = None
    if block.file_rows is not None:
        file_row = int(block.file_rows[block.rows[:document].sum() + row])
    excerpt = _excerpt(text, 0, len(text)) if text else None
    number, id_ = row + 1, row_id(block, document, row)
    if in_piece:
        number += in_piece.rows_before
        if own_id is None and not in_piece.has_one_row:
            id_ = f"row {file_row or number}"
    fields = {"row": number, "row_id": own_id, "file_row": file_row, "position": None}
    return row_name(file_row or number, own_id), fields | {"id": id_, "excerpt": excerpt}


def _span_place(content: Content, start: int, end: int) -> tuple[str, dict[str, Any]]:
    excerpt = _excerpt(content.text, start, end) if content.text else None
    position = Position(start=start, end=end)
    fields = {"row": None, "row_id": None, "position": position, "excerpt": excerpt}
    return f"characters {start}-{end}", fields


def _span(pairs: SpanPairs, span: int, text: str | None) -> Span | None:
    if span == NO_SPAN:
        return None
    start, end = int(pairs.start[span]), int(pairs.end[span])
    return Span(start=start, end=end, text=_cut(text, start, end, _LONGEST_SHOWN) if text else None)


def _excerpt(text: str, start: int, end: int) -> Excerpt:
    first, last = max(start - _CONTEXT, 0), end + _CONTEXT
    before, after = text[first:start], text[end:last]
    # The context is cut between words, where there are any.
    if first > 0:
        before = f"…{before.partition(' ')[2] or before}"
    if last < len(text):
        after = f"{after.rpartition(' ')[0] or after}…"
    is_cut = min(end, len(text)) - start > _LONGEST_SHOWN
    return Excerpt(
        before=before,
        text=_cut(text, start, end, _LONGEST_SHOWN),
        after=after,
        full_text=_cut(text, start, end, _LONGEST_FULL_TEXT) if is_cut else None,
    )


def _cut(text: str, start: int, end: int, longest: int) -> str:
    inside = text[start : min(end, start + longest + 1)]
    return inside if len(inside) <= longest else f"{inside[:longest]}…"
