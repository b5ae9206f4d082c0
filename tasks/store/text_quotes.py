"""Taking a block's text out of the warnings and reading lines that quote it."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.texts import Texts
from labelscore.labels.warnings import Warnings
from tasks.store.text_ids import kept_id

# What `quote` writes. In earlier stores, a text that was cut has dots and no closing mark.
_QUOTED = re.compile(
    r"""(?<!\w)(['"])((?:(?!\1).){76}(?=\.\.\.)|.{1,78}?(?<!\\)(?=\1))(?:\1|\.\.\.)"""
)
_ESCAPE = re.compile(r"\\(?:x..|u....|.|$)")


def without_quotes(warnings: Warnings, block: Block) -> Warnings:
    """The same warnings, with a digest wherever they quote several words of the block's text."""
    hider = _Hider(block)
    tallies = {
        code: replace(
            tally,
            examples=[hider.in_sentence(hider.hide(each)) for each in tally.examples],
            advice=replace(tally.advice, sentence=hider.in_sentence(tally.advice.sentence)),
        )
        for code, tally in warnings.tallies.items()
    }
    return replace(warnings, tallies=tallies, notes=list(map(hider.in_sentence, warnings.notes)))


class _Hider:
    def __init__(self, block: Block) -> None:
        self._block = block
        # These are stored anyway, even if the text happens to hold them too.
        self._names = {*block.labelers.values(), *block.answers, *block.spans}
        self._names.update(value for spans in block.spans.values() for value in spans.values)

    def hide(self, words: str) -> str:
        """A digest of these words if they are from the text, and otherwise the words."""
        plain = _ESCAPE.sub(" ", words)
        digest = kept_id(plain)
        is_text = digest != plain and words not in self._names and self._is_in_text(words)
        return digest if is_text else words

    def in_sentence(self, sentence: str) -> str:
        def hidden(quoted: re.Match[str]) -> str:
            words = self.hide(quoted[2])
            return quoted[0] if words == quoted[2] else repr(words)

        return _QUOTED.sub(hidden, sentence)

    def _is_in_text(self, words: str) -> bool:
        # `quote` cuts a long text and escapes some characters, so the longest piece is looked for.
        words = words.removesuffix("...")
        return words in self._text or max(_ESCAPE.split(words), key=len) in self._text

    @cached_property
    def _text(self) -> str:
        return "\n".join(_texts_of(self._block))


def _texts_of(block: Block) -> Iterator[str]:
    yield from (*block.documents, *block.names)
    for column in (*block.meta.values(), *block.row_meta.values()):
        yield from column.values
    for content in block.contents:
        yield content.text or ""
        for texts in (content.rows, content.row_ids):
            if isinstance(texts, Texts):
                yield str(texts.data, "utf-8")
            elif texts:
                yield from filter(None, texts)
