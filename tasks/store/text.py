"""Labels without their text, for when `store_text` is off.

Trimming has to know where a text's white space is, also for predictions that arrive later. So
a text with spans is stored as its outline: the white space, and a dot for every other character.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import AnyPredictions, with_each_block
from labelscore.labels.metadata import BATCH, NO_VALUE, MetadataColumn
from labelscore.models.header import Header
from labelscore.scoring.counts import Counts
from labelscore.scoring.layout import BlockLayout
from tasks.store.text_ids import is_short, text_ids, with_ids
from tasks.store.text_quotes import without_quotes

_WORD = re.compile(r"\S+")
# A metadata value is a category, and not text, if it is short and this many items have it.
_CATEGORY_ITEMS = 5
# A field with more values than this is taken for text.
_MOST_VALUES = 200_000
_RARE = "(rare)"
_ONLY_CATEGORIES = (
    "Only metadata with short, repeated values is kept, since LABELSCORE_STORE_TEXT is false."
)


class Categories(NamedTuple):
    """The common values of each field that is kept."""

    of_documents: dict[str, list[str]]
    of_rows: dict[str, list[str]]


def header_without_text(header: Header) -> Header:
    """Replace the reasons for skipping a table's columns, since they quote cells."""
    reason = {"reason": "The column was not taken for a labeler's. If it is, give --score-column."}
    skipped = [each.model_copy(update=reason) if each.column else each for each in header.skipped]
    return header.model_copy(update={"skipped": skipped})


def find_categories(blocks: Iterable[Block]) -> Categories:
    """Find the metadata that sorts a source's items into groups, such as their language.

    Only all its blocks together show which values are common. If the first has no metadata, the
    others are not read.
    """
    items: dict[tuple[bool, str], Counter[str] | None] = {}
    for block in blocks:
        for by_row, columns in ((False, block.meta), (True, block.row_meta)):
            for name, column in columns.items():
                if (known := items.setdefault((by_row, name), Counter())) is None:
                    continue
                times = np.bincount(column.codes, minlength=1 + len(column.values))[1:].tolist()
                known.update(dict(zip(column.values, times, strict=True)))
                if len(known) > _MOST_VALUES or not all(map(is_short, column.values)):
                    items[by_row, name] = None
        if not any(known is not None for known in items.values()):
            break
    found = Categories({}, {})
    for (by_row, name), known in items.items():
        common = {value: n for value, n in (known or {}).items() if n >= _CATEGORY_ITEMS}
        if known and sum(common.values()) > known.total() / 2:
            found[by_row][name] = list(common)
    return found


def with_only_categories(block: Block, categories: Categories, header: Header) -> Block:
    """The block with only this metadata. The names of batches stay too, if they are short."""

    def kept(
        columns: dict[str, MetadataColumn], common: dict[str, list[str]]
    ) -> dict[str, MetadataColumn]:
        found = {name: _only(columns[name], common[name]) for name in columns if name in common}
        if header.batches and BATCH in columns and all(map(is_short, columns[BATCH].values)):
            found[BATCH] = columns[BATCH]
        return found

    meta, row_meta = map(kept, (block.meta, block.row_meta), categories)
    if len(meta) < len(block.meta) or len(row_meta) < len(block.row_meta):
        block.warnings.note(_ONLY_CATEGORIES)
    # A warning may quote a field that is about to be out of sight.
    warnings = without_quotes(block.warnings, block)
    piece = block.piece and replace(
        block.piece, warnings=without_quotes(block.piece.warnings, block)
    )
    return replace(block, meta=meta, row_meta=row_meta, warnings=warnings, piece=piece)


def source_without_text(block: Block, header: Header) -> Block:
    """A source's block as it is stored: with no text, but with an outline if it has spans."""
    scored = {question.id for question in header.questions if question.section}
    # The answers to the other questions are often free text.
    answers = {id_: given for id_, given in block.answers.items() if id_ in scored}
    bare = replace(_without_words(block), answers=answers)
    if not header.label_sets:
        return bare
    contents = [
        replace(content, text=original.text and _WORD.sub(_dots, original.text))
        for content, original in zip(bare.contents, block.contents, strict=True)
    ]
    return replace(bare, contents=contents)


def counts_without_text(counts: Counts, block: Block) -> Counts:
    """Remove text from a block's counts. The block must still have its own."""
    digests = text_ids(block)
    return replace(
        counts,
        documents=[digests.get(id_, id_) for id_ in counts.documents],
        names=_kept_names(block, digests),
        warnings=without_quotes(counts.warnings, block),
    )


def predictions_without_text(predictions: AnyPredictions) -> AnyPredictions:
    """Predictions as they are stored: with no text, quotes or metadata."""
    return with_each_block(
        predictions, lambda block: replace(_without_words(block), meta={}, row_meta={})
    )


def without_outline(block: Block, *, trim: bool) -> Block:
    """Remove a stored block's outline, after using it to trim the spans."""
    if trim:
        layout = BlockLayout(block)
        block = replace(block, spans={key: layout.trimmed(one) for key, one in block.spans.items()})
    return block.without_text()


def _only(column: MetadataColumn, common: list[str]) -> MetadataColumn:
    """Merge a column's other values into one."""
    is_common = np.array(list(map(set(common).__contains__, column.values)), np.bool_)
    if is_common.all():
        return column
    values = list(compress(column.values, is_common))
    new_codes = np.append(NO_VALUE, np.where(is_common, is_common.cumsum(), 1 + len(values)))
    return MetadataColumn([*values, _RARE], new_codes[column.codes])


def _without_words(block: Block) -> Block:
    """The block with no text, whether in its contents, its ids or its warnings."""
    digests = text_ids(block)
    return replace(
        with_ids(block.without_text(), digests),
        names=_kept_names(block, digests),
        warnings=without_quotes(block.warnings, block),
    )


def _kept_names(block: Block, digests: dict[str, str]) -> list[str]:
    """Replace documents' names by digests, except short names that many rows share."""
    return [
        name if rows >= _CATEGORY_ITEMS and is_short(name) else digests.get(name, name)
        for name, rows in zip(block.names, block.rows.tolist(), strict=True)
    ]


def _dots(word: re.Match[str]) -> str:
    return "." * len(word[0])
