"""A large block's pairs in chunks. A table is one block, however many rows it has."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil

import numpy as np

from labelscore.labels.arrays import Ints, Mask, starts_of
from labelscore.scoring.pairs import RowPairs
from labelscore.scoring.run_labels import BlockPairs

_PAIRS_IN_A_CHUNK = 250_000
# Each chunk takes a pass over the whole block.
_MOST_CHUNKS = 32


def block_rows(part: BlockPairs) -> Ints:
    """Number each pair's row through all the documents of its block."""
    assert isinstance(part.pairs, RowPairs)
    rows: Ints = starts_of(part.block.rows)[part.document - part.first_document]
    rows += part.pairs.row
    return rows


def in_chunks(parts: list[BlockPairs]) -> Iterator[list[BlockPairs]]:
    """Yield one block's pairs for a range of rows at a time, in order. Spans stay whole."""
    chunks = min(ceil(sum(len(part.labeler) for part in parts) / _PAIRS_IN_A_CHUNK), _MOST_CHUNKS)
    if chunks <= 1 or not all(isinstance(part.pairs, RowPairs) for part in parts):
        yield parts
        return
    rows = ceil(parts[0].block.rows.sum() / chunks)
    chunk_of = [(block_rows(part) // rows).astype(np.int8) for part in parts]
    for chunk in range(chunks):
        yield [_take(part, own == chunk) for part, own in zip(parts, chunk_of, strict=True)]


def _take(part: BlockPairs, keep: Mask) -> BlockPairs:
    pairs, at = part.pairs, keep.nonzero()[0]
    assert isinstance(pairs, RowPairs)
    columns = (pairs.version, pairs.truth, pairs.predicted, pairs.row)
    version, truth, predicted, row = (column[at] for column in columns)
    confidence = None if pairs.confidence is None else pairs.confidence[at]
    return replace(
        part,
        pairs=RowPairs(pairs.found, version, truth, predicted, row, confidence=confidence),
        document=part.document[at],
        labeler=part.labeler[at],
        selected=part.selected[at],
    )
