"""Labels without their text, for when `store_text` is off.

Trimming has to know where a text's white space is, also for predictions that arrive later. So
a text with spans is stored as its outline: the white space, and a dot for every other character.
"""

import re

from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.warnings import Warnings
from labelscore.scoring.white_space import SpanTrimmer

_WORD = re.compile(r"\S+")


def outlined(block: Block) -> Block:
    contents = [
        replace(content, rows=None, text=content.text and _WORD.sub(_dots, content.text))
        for content in block.contents
    ]
    return replace(block, contents=contents)


def without_outline(block: Block, *, trim: bool) -> Block:
    """For showing items. The spans are trimmed first, while that can still be done."""
    if trim:
        trimmer, trimmed = SpanTrimmer(block), {}
        for label_set, spans in block.spans.items():
            start, end = trimmer.positions(spans, trim=True, warnings=Warnings())
            trimmed[label_set] = replace(spans, start=start, end=end)
        block = replace(block, spans=trimmed)
    return block.without_text()


def _dots(word: re.Match[str]) -> str:
    return "." * len(word[0])
