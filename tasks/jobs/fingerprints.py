"""Telling whether a corrected row that has neither an id nor a text is still in its place."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from hashlib import blake2b
from zlib import crc32

import numpy as np

from labelscore.labels.block import FIRST_VALUE, Block
from labelscore.scoring.corrections.finding import Found
from labelscore.scoring.counts import Counts


class Fingerprints:
    """Gives such a row a digest of the labels on all the rows of its document, in their order.

    A row's own labels would not do, since many other rows have the same.
    """

    def __init__(self, counted: Sequence[Counts], read_block: Callable[[int], Block]) -> None:
        self._places = {
            id_: (position, document)
            for position, counts in enumerate(counted)
            for document, id_ in enumerate(counts.documents)
        }
        self._read_block = lru_cache(1)(read_block)
        self._has_text = cache(self._find_texts)
        self._digest = cache(self._digest_of)

    def of(self, item: Found, question: str, *, is_span: bool) -> str | None:
        """The fingerprint to store with a correction. Any other item keeps its own."""
        if is_span or item.fingerprint is None or self._has_text(item.document)[item.start]:
            return item.fingerprint
        return self._digest(item.document, question)

    def _find_texts(self, id_: str) -> list[bool]:
        position, document = self._places[id_]
        block = self._read_block(position)
        return list(map(bool, block.contents[document].rows or [None] * block.rows[document]))

    def _digest_of(self, id_: str, question: str) -> str:
        position, document = self._places[id_]
        block = self._read_block(position)
        sums = np.zeros(block.rows[document], "<u8")
        if answers := block.answers.get(question):
            # Codes and the order of labelers differ from one reading to the next, but these do not.
            values = (crc32(one.encode(errors="surrogatepass")) for one in answers.values)
            numbers = np.array([0] * FIRST_VALUE + list(values), "<u8")
            is_own = (block.version_document == document).repeat(block.version_rows)
            np.add.at(sums, block.answer_rows()[is_own], numbers[answers.codes[is_own]])
        return blake2b(sums.tobytes(), digest_size=4).hexdigest()
