"""Fitting one batch's block into the project: its field, its ids and its place among the rest."""

from itertools import compress

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Mask
from labelscore.labels.block import Block, Content
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.metadata import BATCH, MetadataColumn
from labelscore.labels.names import fold

# A source's own field of that name is kept under this one.
_OWN_FIELD = "batch in file"


def with_batch_field(block: Block, name: str, *, keeps_own: bool) -> Block:
    """The block with this name as its items' `batch`, unless it has and keeps a field so called."""
    own = next((field for field in [*block.row_meta, *block.meta] if fold(field) == BATCH), None)
    new = BATCH if keeps_own else _OWN_FIELD
    meta, row_meta = (
        {new if field == own else field: column for field, column in columns.items()}
        for columns in (block.meta, block.row_meta)
    )
    if not (own and keeps_own):
        fields, items = (
            (row_meta, block.rows.sum()) if block.table else (meta, len(block.documents))
        )
        fields[BATCH] = MetadataColumn([name], np.ones(items, np.int8))
    return replace(block, meta=meta, row_meta=row_meta)


def named_for_batch(block: Block, batch: str) -> Block:
    """The block with the batch's name before those of its documents. A lone table has just that."""

    def named(own: list[str]) -> list[str]:
        return [batch if own == [MADE_UP_DOCUMENT] else f"{batch}/{one}" for one in own]

    return replace(block, documents=named(block.documents), names=named(block.names))


def keep_documents(block: Block, keep: Mask) -> Block:
    """A block that is no table, with only these documents."""
    if keep.all():
        return block
    block, renumbered = block.keep_versions(keep[block.version_document]), keep.cumsum() - 1

    def kept(columns: dict[str, MetadataColumn], items: Mask) -> dict[str, MetadataColumn]:
        return {name: MetadataColumn(one.values, one.codes[items]) for name, one in columns.items()}

    return replace(
        block,
        documents=list(compress(block.documents, keep)),
        names=list(compress(block.names, keep)),
        rows=block.rows[keep],
        contents=list(compress(block.contents, keep)),
        version_document=renumbered[block.version_document],
        meta=kept(block.meta, keep),
        row_meta=kept(block.row_meta, keep.repeat(block.rows)),
        final_items={id_: renumbered[own[keep[own]]] for id_, own in block.final_items.items()},
    )


def count_sentences(block: Block) -> tuple[int, int]:
    """How many sentences and tokens a block has, if it is from a file with a token on each line."""
    tokens = [one.tokens for one in block.contents if one.tokens and one.tokens.sentences]
    return sum(len(one.per_row) for one in tokens), sum(len(one.starts) for one in tokens)


def with_sentences_from(block: Block, before: tuple[int, int], total: tuple[int, int]) -> Block:
    """Count the block's sentences and tokens through all the batches, as if they were one file."""
    contents: list[Content] = []
    sentence, token = before
    for content in block.contents:
        if not ((tokens := content.tokens) and tokens.sentences):
            return block
        place = replace(
            tokens.sentences,
            first=sentence,
            total=total[0],
            first_token=token,
            total_tokens=total[1],
        )
        contents.append(replace(content, tokens=replace(tokens, sentences=place)))
        sentence, token = sentence + len(tokens.per_row), token + len(tokens.starts)
    return replace(block, contents=contents)
