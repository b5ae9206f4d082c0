"""White space at the edges of spans."""

from functools import cached_property

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Ints, Mask, ints, starts_of
from labelscore.labels.block import Block, Spans
from labelscore.labels.warnings import Decision, Warnings

TRIMMED_SPAN = Decision(
    "trimmed_span",
    "White space at the edges of spans is dropped. Spans: {count} ({share}).",
    undo={"trim": False},
    confirm={"trim": True},
)

# The last white space in Unicode is U+3000; the entry after it stands for all that follow.
_IS_SPACE = np.zeros(0x3002, np.bool_)
_IS_SPACE[[*range(0x09, 0x0E), *range(0x1C, 0x21), 0x85, 0xA0, 0x1680]] = True
_IS_SPACE[[*range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]] = True


class SpanTrimmer:
    """Drops the white space at the edges of a block's spans."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._texts = [content.text or "" for content in block.contents]
        self._lengths = ints(map(len, self._texts))

    @cached_property
    def _characters(self) -> Ints:
        return np.frombuffer("".join(self._texts).encode("utf-32-le", "surrogatepass"), "<u4")

    def trimmed(self, spans: Spans, warnings: Warnings) -> Spans:
        """The spans without it. One that is all white space, or past its text, stays."""
        if not self._lengths.any():
            return spans
        document = self._block.version_document[spans.version]
        length, offset = self._lengths[document], starts_of(self._lengths)[document]
        first, last = offset + spans.start, offset + spans.end - 1
        is_loose = (spans.end <= length) & (self._is_space(first) | self._is_space(last))
        if len(loose := is_loose.nonzero()[0]):
            solid = (~_IS_SPACE.take(self._characters, mode="clip")).nonzero()[0]
            after, upto = solid.searchsorted(first[loose]), solid.searchsorted(last[loose], "right")
            loose, after, upto = (values[after < upto] for values in (loose, after, upto))
            spans = replace(spans, start=spans.start.copy(), end=spans.end.copy())
            spans.start[loose] = solid[after] - offset[loose]
            spans.end[loose] = solid[upto - 1] + 1 - offset[loose]
        warnings.decide(TRIMMED_SPAN, len(loose), out_of=np.count_nonzero(length))
        return spans

    def _is_space(self, at: Ints) -> Mask:
        return _IS_SPACE.take(self._characters.take(at, mode="clip"), mode="clip")
