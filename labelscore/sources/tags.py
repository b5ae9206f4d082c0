"""From tags to spans, in any of IOB1, IOB2, BIOES and BILOU."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from labelscore.labels.names import fold

_TAG = re.compile(r"([BIMELSU])(?:[-_](.+))?", re.IGNORECASE)
_SAME_PREFIX = {"M": "I", "L": "E", "U": "S"}


class Tag(NamedTuple):
    # One of B, I, E, S and O.
    prefix: str
    name: str
    folded: str


OUTSIDE = Tag("O", "", "")


class TaggedSpan(NamedTuple):
    first: int
    last: int
    name: str
    # Opened by I- or E-.
    stray: bool
    # Opened by B- where no span of its class ends just before, which IOB1 never does.
    plain_begin: bool


@lru_cache(maxsize=1 << 16)
def parse_tag(text: str) -> Tag | None:
    if text in ("O", "o"):
        return OUTSIDE
    if not (found := _TAG.fullmatch(text)):
        return None
    prefix, name = found[1].upper(), found[2] or "span"
    return Tag(_SAME_PREFIX.get(prefix, prefix), name, fold(name))


def tagged_spans(tags: Sequence[Tag]) -> Iterator[TaggedSpan]:
    """One sentence's spans. A tag that cannot continue the span before it opens its own."""
    first, opening, before = 0, OUTSIDE, OUTSIDE
    plain_begin = False
    for index, tag in enumerate([*tags, OUTSIDE]):
        same_class = tag.folded == before.folded
        if not (same_class and tag.prefix in "IE" and before.prefix in "BI"):
            if opening is not OUTSIDE:
                yield TaggedSpan(
                    first, index - 1, opening.name, opening.prefix in "IE", plain_begin
                )
            first, opening = index, tag
            plain_begin = tag.prefix == "B" and not same_class
        before = tag
