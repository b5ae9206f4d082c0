"""From tags to spans, in any of IOB1, IOB2, BIOES and BILOU, with the prefix first or last."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, Mask, ints
from labelscore.labels.names import fold

_PREFIXED = re.compile(r"(?P<prefix>[BIMELSU])(?:[-_](?P<name>.+))?", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<name>.+)[-_](?P<prefix>[BIMELSU])")
_SAME_PREFIX = {"M": "I", "L": "E", "U": "S"}
# The class of a tag that is a prefix alone.
NO_CLASS = "span"


class Tag(NamedTuple):
    # One of B, I, E, S and O.
    prefix: str
    name: str


OUTSIDE = Tag("O", "")


class TaggedSpans(NamedTuple):
    """The spans of a column of tags, in order."""

    # Each span's first and last token.
    first: Ints
    last: Ints
    # Each span's class, as an index into `classes`.
    codes: Ints
    classes: list[str]
    # How many open with I- or E-, unless the tags are plainly IOB1, which writes them so.
    stray: int
    # The first tokens of those that only a sentence break parts from the span before.
    continued: Ints


@lru_cache(maxsize=1 << 16)
def parse_tag(text: str, *, suffix_first: bool = False) -> Tag | None:
    """Parse a tag, or give None. `suffix_first` settles an ambiguous one such as `S-B`."""
    if text in ("O", "o"):
        return OUTSIDE
    for pattern in (_SUFFIXED, _PREFIXED) if suffix_first else (_PREFIXED, _SUFFIXED):
        if found := pattern.fullmatch(text):
            prefix = found["prefix"].upper()
            return Tag(_SAME_PREFIX.get(prefix, prefix), found["name"] or NO_CLASS)
    return None


def parse_tags(texts: Sequence[str]) -> list[Tag | None]:
    """Parse a column's distinct tags, which all have their prefix at the same end."""
    named = [text for text in texts if len(text) > 1 and parse_tag(text)]
    suffix_first = all(map(_SUFFIXED.fullmatch, named)) and not all(map(_PREFIXED.fullmatch, named))
    return [parse_tag(text, suffix_first=suffix_first) for text in texts]


def tagged_spans(codes: Ints, tags: Sequence[Tag], opens_sentence: Mask) -> TaggedSpans:
    """Find the spans in a run of tokens whose tags are `tags[code]`.

    A tag that cannot continue the span before it opens its own.
    """
    classes = list(dict.fromkeys(tag.name for tag in tags))
    folded: dict[str, int] = {}
    # Only tagged tokens are looked at, and most tokens are outside.
    tokens = np.array([tag is not OUTSIDE for tag in tags], np.bool_)[codes].nonzero()[0]
    own = codes[tokens]
    kinds = ints(folded.setdefault(fold(tag.name), len(folded)) for tag in tags)[own]

    def has_prefix(prefixes: str) -> Mask:
        return np.array([tag.prefix in prefixes for tag in tags], np.bool_)[own]

    follows_same = np.zeros(len(tokens), np.bool_)
    follows_same[1:] = (np.diff(tokens) == 1) & (np.diff(kinds) == 0)
    is_inner = has_prefix("IE")
    continues = follows_same & is_inner & np.roll(has_prefix("BI"), 1)
    follows_same &= ~opens_sentence[tokens]
    opens = ~(continues & follows_same)
    stray = int((opens & is_inner).sum())
    # IOB1 uses B- only to part a span from one of its class that ends just before.
    is_iob1 = stray < opens.sum() and not (has_prefix("B") & ~follows_same).any()
    class_codes = {name: code for code, name in enumerate(classes)}
    return TaggedSpans(
        first=tokens[opens],
        last=tokens[np.roll(opens, -1)],
        codes=ints(class_codes[tag.name] for tag in tags)[own[opens]],
        classes=classes,
        stray=0 if is_iob1 else stray,
        continued=ints() if is_iob1 else tokens[continues & opens],
    )
