"""Tables whose cells hold lists of spans. Each row is a document, with its own text."""

from collections.abc import Iterator

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Block
from labelscore.labels.document import MADE_UP_DOCUMENT, Document
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.metadata import NO_VALUE
from labelscore.labels.names import fold
from labelscore.labels.warnings import Warnings
from labelscore.sources.span_shapes import read_spans
from labelscore.sources.table.cells import MISSING_MARKS, as_list


def span_documents(block: Block, warnings: Warnings, *, predicted: bool) -> list[Document]:
    """The rows of a block that was read as if each cell were one answer."""
    documents = list(_rows_as_documents(block))
    labelers = [*block.labelers, None]
    firsts = starts_of(block.rows)[block.version_document].repeat(block.version_rows)
    owners = block.version_labeler.repeat(block.version_rows).tolist()
    codes = {key: answers.codes.tolist() for key, answers in block.answers.items()}
    for index, row in enumerate((firsts + block.answer_rows()).tolist()):
        document, labeler = documents[row], labelers[owners[index]]
        cells = {
            key: "" if own[index] == EMPTY else block.answers[key].values[own[index] - FIRST_VALUE]
            for key, own in codes.items()
            if own[index] != NOT_GIVEN
        }
        if not cells:
            continue
        try:
            spans = {key: span_list(cell) for key, cell in cells.items()}
            version = read_spans(spans, document.text, warnings, predicted=predicted)
        except InputError as error:
            whose = "the reviewer" if owners[index] == REVIEWER else quote(labeler)
            raise InputError(f"item {quote(document.id or row + 1)}, by {whose}: {error}") from None
        if labeler is None:
            document.reviewer = version
        else:
            document.labelers[labeler] = version
    return documents


def span_list(cell: str) -> list[object]:
    """Read the list of spans in a cell. A blank has none."""
    if fold(cell) in MISSING_MARKS or not cell:
        return []
    if (spans := as_list(cell)) is None:
        raise InputError(f"{quote(cell)} is not a list of spans. Give one as JSON, or a blank.")
    return spans


def _rows_as_documents(block: Block) -> Iterator[Document]:
    index = 0
    for id_, content, rows in zip(block.documents, block.contents, block.rows, strict=True):
        for row in range(rows):
            own = content.row_ids[row] if content.row_ids else None
            yield Document(
                _document_id(id_, own, row, rows),
                text=content.rows[row] if content.rows else None,
                meta={
                    name: field.values[field.codes[index] - 1]
                    for name, field in block.row_meta.items()
                    if field.codes[index] != NO_VALUE
                },
            )
            index += 1


def _document_id(document: str, row_id: str | None, row: int, rows: int) -> str:
    if document == ANY_DOCUMENT:
        return row_id or ANY_DOCUMENT
    if document == MADE_UP_DOCUMENT:
        return row_id or str(row + 1)
    return (
        document if rows == 1 and row_id in (None, document) else f"{document}/{row_id or row + 1}"
    )
