"""Which of a block's ground truth a correction set, changed or confirmed."""

import numpy as np
from msgspec import Struct

from labelscore.labels.arrays import Ints, Mask


class Corrected(Struct):
    """The places of one question or label set that a person has decided on.

    A span's place is here also if the decision was that there is no span.
    """

    # The index of the document in its block.
    document: Ints
    # A span's positions. For an answer, both are its row within its document, from 0.
    start: Ints
    end: Ints
    # For each place, whether it is a row that was only given its first ground truth.
    is_first_review: Mask | None = None

    def settled(self) -> "Corrected":
        """The places where a person has looked again at a label, and so settled any doubt of it."""
        kept = slice(None) if self.is_first_review is None else ~self.is_first_review
        return Corrected(self.document[kept], self.start[kept], self.end[kept])

    def holds(self, document: Ints, start: Ints, end: Ints) -> Mask:
        """For each of these places, whether exactly it was decided on."""
        own = set(zip(self.document.tolist(), self.start.tolist(), self.end.tolist(), strict=True))
        # Few places are corrected, so this leaves few to be compared one by one.
        is_held: Mask = np.isin(start, self.start) & np.isin(document, self.document)
        near = is_held.nonzero()[0]
        places = zip(*(column[near].tolist() for column in (document, start, end)), strict=True)
        is_held[near] = [place in own for place in places]
        return is_held

    def overlaps(self, document: Ints, start: Ints, end: Ints) -> Mask:
        """For each of these spans, whether it overlaps one that was decided on."""
        if not len(self.document):
            return np.zeros(len(document), np.bool_)
        # The documents are laid end to end, so that one search serves them all.
        width = 1 + int(max(self.end.max(), end.max(initial=0)))
        own_first, first = (one.astype(np.int64) * width for one in (self.document, document))
        order = (own_first + self.start).argsort()
        furthest = np.append(0, np.maximum.accumulate((own_first + self.end)[order]))
        begun = (own_first + self.start)[order].searchsorted(first + end)
        is_overlapping: Mask = furthest[begun] > first + start
        return is_overlapping
