"""What tells a batch's items from those of another: their ids, their texts and their labels.

An item is a row of a table, or a document of any other format.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import repeat

import numpy as np

from labelscore.labels.arrays import Ints, concatenate, ints, ranges, starts_of
from labelscore.labels.block import FIRST_VALUE, Block, Content
from labelscore.labels.joining.lookup import TextColumn, end_to_end, row_texts
from labelscore.labels.names import fold
from labelscore.labels.texts import is_outline

# A shorter text, such as "Thanks!", may well be another item's too.
DISTINCTIVE_LENGTH = 30
# An odd number with well mixed bits, for combining checksums.
_MIXER = 0x5851F42D4C957F2D


class BatchItems:
    """One batch's items, in order. Its blocks are read again only if its labels are needed."""

    def __init__(self, name: str, blocks: Callable[[], Iterable[Block]]) -> None:
        self.name = name
        self._blocks = blocks
        self.documents: list[str] = []
        # Both are None unless it is a table.
        self.rows: Ints | None = None
        self.row_ids: TextColumn | None = None
        # How many items each block has.
        self.block_sizes: list[int] = []
        # Only a digest of each document's text is held, since a batch may be very large.
        digests: list[str] = []
        self.texts: TextColumn = digests
        for block in blocks():
            self.documents += block.documents
            self.block_sizes.append(count_items(block))
            if block.table:
                self.rows, self.texts = block.rows, row_texts(block)
                if all(content.row_ids is not None for content in block.contents):
                    self.row_ids = end_to_end([one.row_ids or [] for one in block.contents])
            else:
                digests += map(_digest, block.contents)

    def __len__(self) -> int:
        return sum(self.block_sizes)

    @property
    def has_ids(self) -> bool:
        """Whether its items go by ids, and not just by their order."""
        return self.rows is None or self.row_ids is not None

    def places(self) -> Ints:
        """Each item's place in its document."""
        if self.rows is None:
            return np.zeros(len(self), np.int64)
        return ranges(np.zeros_like(self.rows), self.rows)

    def id_of(self, item: int) -> str:
        """The id of one item, for a message."""
        return self.row_ids[item] if self.row_ids else self.documents[item]

    @cached_property
    def telling_rows(self) -> dict[int, set[int]]:
        """For each document of several rows, a hash of each row that has an id or a long text."""
        contents = (content for block in self._blocks() for content in block.contents)
        return {
            at: {
                hash((id_, text))
                for id_, text in zip(content.row_ids or repeat(""), content.rows, strict=False)
                if text and (id_ or len(text) >= DISTINCTIVE_LENGTH)
            }
            for at, content in enumerate(contents)
            if content.rows and len(content.rows) > 1
        }

    @cached_property
    def labels(self) -> dict[tuple[str | None, str], Ints]:
        """By labeler and question, a checksum of each item's labels. It is 0 where there are none.

        The reviewer is None. Crowds, whose labelers each saw a few items, have only the reviewer.
        """
        sums: defaultdict[tuple[str | None, str], Ints] = defaultdict(
            lambda: np.zeros(len(self), np.int64)
        )
        for first, block in zip(starts_of(ints(self.block_sizes)), self._blocks(), strict=True):
            owners = dict(enumerate([] if block.assigned else map(fold, block.labelers)))
            for key, version, item, checksum in _checksums(block):
                labeler = block.version_labeler[version]
                for code, owner in [(-1, None), *owners.items()]:
                    own = labeler == code
                    np.add.at(sums[owner, fold(key)], first + item[own], checksum[own])
        return dict(sums)


def count_items(block: Block) -> int:
    """How many items a block has."""
    return int(block.rows.sum()) if block.table else len(block.documents)


def answer_places(block: Block) -> tuple[Ints, Ints]:
    """For each answer to a question, its version and its row among all those of the block."""
    version = np.arange(len(block.version_document)).repeat(block.version_rows)
    return version, starts_of(block.rows)[block.version_document][version] + block.answer_rows()


def _digest(content: Content) -> str:
    """Stand in for a document's text. The outline of a text that is not stored tells too little."""
    text = content.text or "\n".join(filter(None, content.rows or ()))
    if is_outline([text]):
        return ""
    if len(text) <= DISTINCTIVE_LENGTH:
        return text
    return f"{text[:DISTINCTIVE_LENGTH]}{len(text)} {zlib.crc32(text.encode(errors='replace'))}"


def _checksums(block: Block) -> Iterable[tuple[str, Ints, Ints, Ints]]:
    """For each question and label set: the version, item and checksum of every label."""

    def of_values(values: list[str]) -> Ints:
        own = ints(1 + zlib.crc32(fold(value).encode(errors="replace")) for value in values)
        return concatenate([np.zeros(FIRST_VALUE, np.int64), own])

    version, row = answer_places(block)
    item = row if block.table else block.version_document[version]
    weight = 1 if block.table else 1 + 2 * block.answer_rows().astype(np.int64)
    for key, answers in block.answers.items():
        yield key, version, item, of_values(answers.values)[answers.codes] * weight
    for key, spans in block.spans.items():
        place = spans.start.astype(np.int64) * _MIXER + spans.end
        checksum = of_values(spans.values)[spans.codes] * place
        yield key, spans.version, block.version_document[spans.version], checksum
