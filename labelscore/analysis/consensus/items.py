"""The columns that name a project's rows and documents in a data file, gathered block by block."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from labelscore.errors import encodable
from labelscore.labels.arrays import Ints, Mask, concatenate
from labelscore.labels.block import Block, Content
from labelscore.labels.item_ids import row_ids
from labelscore.labels.texts import Texts
from labelscore.scoring.metadata import ItemFilter
from labelscore.scoring.selection import Selection


class ItemColumns(NamedTuple):
    """Arrow arrays with an entry for each item, and the items that the filters select."""

    id: Any
    document: Any
    text: Any
    # In the order of the source.
    selected: Ints


class Items:
    """Gathers every item's id, document and text. Call `add` with each block, in order."""

    def __init__(self, selection: Selection, *, rows: bool, documents: bool) -> None:
        self._selection = selection
        self._filter = ItemFilter(selection.where)
        self._rows: list[ItemColumns] | None = [] if rows else None
        self._documents: list[ItemColumns] | None = [] if documents else None
        self._first_row = 0
        # Each document's text and tokens, if documents are gathered.
        self.contents: list[Content] = []

    def add(self, block: Block, first_document: int) -> None:
        """Take in the next block."""
        chosen = self._selection.documents[first_document:][: len(block.documents)]
        kept = self._filter.kept(block)
        documents = text_array(block.documents)
        if self._documents is not None:
            selected = (chosen & kept.documents if kept else chosen).nonzero()[0] + first_document
            texts = text_array([content.text for content in block.contents])
            self._documents.append(ItemColumns(documents, documents, texts, selected))
            self.contents += block.contents
        if self._rows is not None:
            document = np.arange(len(block.documents)).repeat(block.rows)
            selected = _in_order(block, chosen[document] & kept.rows if kept else chosen[document])
            columns = text_array(row_ids(block)), documents.take(document), _row_texts(block)
            self._rows.append(ItemColumns(*columns, selected + self._first_row))
            self._first_row += len(document)

    def columns(self, unit: str) -> ItemColumns:
        """The columns of the project's rows, or of its documents."""
        parts = (self._rows if unit == "row" else self._documents) or []
        arrays = (_joined(part[column] for part in parts) for column in range(3))
        return ItemColumns._make([*arrays, concatenate([part.selected for part in parts])])


def text_array(texts: Sequence[str | None] | Texts) -> Any:
    """Make an Arrow array of texts. Those in one buffer are not copied."""
    if isinstance(texts, Texts):
        return texts.to_arrow().view(pa.large_string())
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeError:
        return pa.array([text and encodable(text) for text in texts], pa.large_string())


def _joined(arrays: Iterable[Any]) -> Any:
    listed = list(arrays) or [text_array([])]
    return pa.concat_arrays(listed) if listed[1:] else listed[0]


def _in_order(block: Block, is_selected: Mask) -> Ints:
    rows = is_selected.nonzero()[0]
    return rows if block.table_rows is None else rows[block.table_rows[rows].argsort()]


def _row_texts(block: Block) -> Any:
    if all(isinstance(content.rows, Texts) for content in block.contents):
        return _joined(text_array(content.rows or []) for content in block.contents)
    if not any(content.rows or content.text for content in block.contents):
        return pa.nulls(int(block.rows.sum()), pa.large_string())
    texts: list[str | None] = []
    for content, rows in zip(block.contents, block.rows.tolist(), strict=True):
        own = list(content.rows or [None] * rows)[:rows]
        # A question about a whole document has one row, and its text is the document's.
        texts += [own[0] or content.text] if rows == 1 else own + [None] * (rows - len(own))
    return text_array(texts)
