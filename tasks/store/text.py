"""Labels without their text, for when `store_text` is off.

Trimming has to know where a text's white space is, also for predictions that arrive later. So
a text with spans is stored as its outline: the white space, and a dot for every other character.
"""

import re
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.metadata import NO_VALUE, MetadataColumn
from labelscore.models.header import Header
from labelscore.scoring.counts import Counts
from labelscore.scoring.layout import BlockLayout
from tasks.store.text_ids import is_short, text_ids, with_ids
from tasks.store.text_quotes import without_quotes

_WORD = re.compile(r"\S+")
# A metadata value is a category, and not text, if it is short and this many items have it.
_CATEGORY_ITEMS = 5
_RARE = "(rare)"
_ONLY_CATEGORIES = (
    "Only metadata with short, repeated values is kept, since LABELSCORE_STORE_TEXT is false."
)
_NO_METADATA = "A large source's metadata is not kept, since LABELSCORE_STORE_TEXT is false."


def header_without_text(header: Header) -> Header:
    """Replace the reasons for skipping a table's columns, since they quote cells."""
    reason = {"reason": "The column was not taken for a labeler's. If it is, give --score-column."}
    skipped = [each.model_copy(update=reason) if each.column else each for each in header.skipped]
    return header.model_copy(update={"skipped": skipped})


def with_only_categories(
    block: Block, exempt: Collection[str] = (), *, is_whole_source: bool
) -> Block:
    """The block with only the metadata that sorts items into groups, such as their language.

    Only a whole source is judged. Block by block, a slice would hold just some of its items.
    The `exempt` fields are kept as they are, if their values are short.
    """

    def kept(columns: dict[str, MetadataColumn]) -> dict[str, MetadataColumn]:
        found = {name: _as_categories(each) for name, each in columns.items() if is_whole_source}
        for name in columns.keys() & exempt:
            if all(map(is_short, columns[name].values)):
                found[name] = columns[name]
        return {name: column for name, column in found.items() if column}

    bare = replace(block, meta=kept(block.meta), row_meta=kept(block.row_meta))
    if len(bare.meta) < len(block.meta) or len(bare.row_meta) < len(block.row_meta):
        block.warnings.note(_ONLY_CATEGORIES if is_whole_source else _NO_METADATA)
    # A warning may quote a field that is about to be out of sight.
    return replace(bare, warnings=without_quotes(block.warnings, block))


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


def predictions_without_text(predictions: Predictions) -> Predictions:
    """Predictions as they are stored: with no text, quotes or metadata."""
    bare = replace(_without_words(predictions.block), meta={}, row_meta={})
    return Predictions(predictions.labeler, bare)


def without_outline(block: Block, *, trim: bool) -> Block:
    """Remove a stored block's outline, after using it to trim the spans."""
    if trim:
        layout = BlockLayout(block)
        block = replace(block, spans={key: layout.trimmed(one) for key, one in block.spans.items()})
    return block.without_text()


def _as_categories(column: MetadataColumn) -> MetadataColumn | None:
    """Merge a column's rare values into one, or return None if it may hold text."""
    items = np.bincount(column.codes, minlength=1 + len(column.values))[1:]
    is_common = items >= _CATEGORY_ITEMS
    if items[is_common].sum() <= items.sum() / 2 or not all(map(is_short, column.values)):
        return None
    if is_common.all():
        return column
    values = [value for value, common in zip(column.values, is_common, strict=True) if common]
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
