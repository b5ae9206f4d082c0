"""White space at the edges of spans."""

from functools import cached_property

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints, starts_of
from labelscore.labels.block import Block, Spans
from labelscore.labels.joining.placement import NOWHERE
from labelscore.labels.warnings import WarningKind, Warnings

UNTRIMMED_SPAN = WarningKind(
    "untrimmed_span",
    "Spans that start or end with white space, which --trim would drop: {count} ({share}).",
)
SPAN_PAST_TEXT = WarningKind(
    "span_past_text",
    "Spans that end past their document's text, as when positions count bytes and not code "
    "points: {count}, in {examples}.",
)

# The last white space in Unicode is U+3000; the entry after it stands for all that follow.
_IS_SPACE = np.zeros(0x3002, np.bool_)
_IS_SPACE[[*range(0x09, 0x0E), *range(0x1C, 0x21), 0x85, 0xA0, 0x1680]] = True
_IS_SPACE[[*range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]] = True


class SpanTrimmer:
    """Finds the white space at the edges of a block's spans, and can drop it."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._texts = [content.text or "" for content in block.contents]
        self._lengths = ints(map(len, self._texts))

    @cached_property
    def _characters(self) -> Ints:
        return np.frombuffer("".join(self._texts).encode("utf-32-le", "surrogatepass"), "<u4")

    def positions(self, spans: Spans, *, trim: bool, warnings: Warnings) -> tuple[Ints, Ints]:
        """The start and end of each span. One that is all white space, or past its text, stays."""
        if not self._lengths.any():
            return spans.start, spans.end
        document = self._block.version_document[spans.version]
        length, offset = self._lengths[document], starts_of(self._lengths)[document]
        inside = spans.end <= length
        # A quote that was not found lies nowhere, and has a warning of its own.
        past = document[~inside & (length > 0) & (spans.start < NOWHERE)]
        names = (self._block.documents[index] for index in set(past.tolist()))
        warnings.add(SPAN_PAST_TEXT, len(past), examples=names)

        first, last = offset + spans.start, offset + spans.end - 1
        loose = (inside & (self._is_space(first) | self._is_space(last))).nonzero()[0]
        start, end = spans.start, spans.end
        if len(loose):
            solid = (~_IS_SPACE.take(self._characters, mode="clip")).nonzero()[0]
            after, upto = solid.searchsorted(first[loose]), solid.searchsorted(last[loose], "right")
            loose, after, upto = (values[after < upto] for values in (loose, after, upto))
            if trim:
                start, end = start.copy(), end.copy()
                start[loose] = solid[after] - offset[loose]
                end[loose] = solid[upto - 1] + 1 - offset[loose]
        if not trim:
            warnings.add(UNTRIMMED_SPAN, len(loose), out_of=int((length > 0).sum()))
        return start, end

    def _is_space(self, at: Ints) -> Mask:
        return _IS_SPACE.take(self._characters.take(at, mode="clip"), mode="clip")
