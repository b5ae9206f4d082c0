"""Aligning two files token by token, however each divides them into sentences and documents."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from operator import eq

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, Mask, concatenate, ints, ranges
from labelscore.labels.block import Block, Content, Spans
from labelscore.labels.joining.lookup import NOT_FOUND
from labelscore.labels.joining.matching import BY_ID, TEXT_DIFFERS, Match
from labelscore.labels.sentence_contents import SentenceContents, have_same_texts, texts_of
from labelscore.labels.texts import is_outline
from labelscore.labels.tokens import Sentences
from labelscore.labels.warnings import Decision, Warnings

OTHER_BREAKS = Decision(
    "other_sentence_breaks",
    "A file breaks its sentences elsewhere, so it is aligned by token and read with the "
    "project's breaks.",
)

_ADVICE = "Give the same tokens, in the same order, in both."
# Tokens that are the other file's up to this many places away show that one was left out.
_FARTHEST_SLIP = 3
# With fewer tokens in a block, most of them may be misspelled by chance.
_FEWEST_TO_ASK = 8


def has_sentences(block: Block) -> bool:
    """Whether the block comes from a file with a token on each line."""
    return any(content.tokens and content.tokens.sentences for content in block.contents[:1])


def _place_of(contents: Sequence[Content], document: int) -> Sentences:
    """Where a document of a block that `has_sentences` lies in its file."""
    # Unlike an index, a slice leaves the other documents' contents unbuilt.
    [content] = contents[document : document + 1]
    return (content.tokens and content.tokens.sentences) or Sentences(0, 0, [])


class _Sentences:
    """Some documents' sentences and tokens, end to end."""

    # How many tokens each sentence has, and the line on which it starts.
    lengths: Ints
    lines: Ints
    # The first sentence of each document, and then the one after the last.
    bounds: Ints
    # Where each token lies in its document.
    token_starts: Ints
    token_ends: Ints

    def __init__(self, contents: Sequence[Content]) -> None:
        self._contents = contents
        place = _place_of(contents, 0)
        # How many sentences of the file come before these, and how many it has.
        self.first, self.total = place.first, place.total
        # The same for tokens, unless an earlier release stored these.
        self.first_token, self.total_tokens = place.first_token, place.total_tokens
        if isinstance(contents, SentenceContents):
            self.lengths, self.lines = np.diff(contents.sentence_bounds), contents.lines
            self.bounds, sizes = contents.document_bounds, np.diff(contents.document_tokens)
            self.token_starts, self.token_ends = contents.token_positions()
        else:
            # A block that was stored has a list of contents.
            tokens = [content.tokens for content in contents if content.tokens]
            places = [one.sentences for one in tokens if one.sentences]
            self.lengths = ints(chain.from_iterable([one.per_row for one in tokens]))
            self.lines = ints(chain.from_iterable([one.lines for one in places]))
            self.bounds = ints([one.first for one in places] + [self.first + len(self.lengths)])
            self.token_starts = ints(chain.from_iterable([one.starts for one in tokens]))
            self.token_ends = ints(chain.from_iterable([one.ends for one in tokens]))
            sizes = ints([len(one.starts) for one in tokens])
        self.token_documents = np.arange(len(sizes)).repeat(sizes)
        # The first token of each sentence, and then the one after the last.
        self.breaks = np.append(0, self.lengths.cumsum())

    @cached_property
    def has_words(self) -> bool:
        texts = texts_of(self._contents)
        return None not in texts and not is_outline(texts)

    @cached_property
    def texts(self) -> list[str]:
        """Each sentence's text."""
        return "\n".join([text or "" for text in texts_of(self._contents)]).split("\n")

    @cached_property
    def words(self) -> list[str]:
        """Each token, without letter case."""
        if len(words := " ".join(self.texts).casefold().split(" ")) == self.breaks[-1]:
            return words
        # Some token holds a space.
        texts = texts_of(self._contents)
        columns = (self.token_documents, self.token_starts, self.token_ends)
        return [
            (texts[document] or "")[start:end].casefold()
            for document, start, end in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def token_at(self, document: Ints, offset: Ints) -> Ints:
        """The token that holds each of these characters."""
        starts = (self.token_documents << 32) + self.token_starts
        return starts.searchsorted((document << 32) + offset, "right") - 1

    def line_of(self, token: int) -> int:
        """The line of a token, if no comment stands inside its sentence."""
        sentence = self.breaks.searchsorted(token, "right") - 1
        return int(self.lines[sentence] + token - self.breaks[sentence])


class SentenceAligner:
    """Finds the predictions for a block's tokens by counting tokens from the start."""

    def __init__(self, predictions: Block) -> None:
        self._block = predictions

    @cached_property
    def _own(self) -> _Sentences:
        return _Sentences(self._block.contents)

    def fits(self, block: Block) -> bool:
        """Whether these start with the sentences of a project's first block, or nearly so."""
        if self._same_documents(block) is not None:
            return True
        theirs = _Sentences(block.contents)
        try:
            differs = self._check(theirs, may_ask=True)
        except InputError:
            return False
        differing = np.diff(np.append(0, differs.cumsum())[theirs.breaks])
        # Two sentences that are mostly other words may have changed places.
        return bool(np.count_nonzero(2 * differing > theirs.lengths) < 2)

    def align(self, block: Block, warnings: Warnings, *, may_ask: bool) -> tuple[Block, Match]:
        """The predictions on the block's own tokens, and where they belong in it.

        Raises:
            InputError: The tokens do not align. If it `may_ask`, most may not be other words.
        """
        documents, no_rows = np.arange(len(block.documents)), np.full(block.rows.sum(), NOT_FOUND)
        if (same := self._same_documents(block)) is not None:
            return self._without_tokens, Match(documents, same + documents, no_rows, len(documents))
        own, theirs = self._own, _Sentences(block.contents)
        # The predicted documents that start in this block count as placed in it.
        offset, starts = self._offset(theirs), own.breaks[own.bounds[:-1] - own.first]
        first, after = starts.searchsorted([offset, offset + theirs.breaks[-1]])
        is_last = theirs.bounds[-1] == theirs.total
        placed = int((len(starts) if is_last else after) - (first if theirs.first else 0))
        differs = self._check(theirs, may_ask=may_ask)
        differing = np.unique(theirs.token_documents[differs.nonzero()[0]])
        names = [block.documents[index] for index in differing.tolist()]
        warnings.add(TEXT_DIFFERS, len(names), examples=names)
        warnings.decide(OTHER_BREAKS, any(map(len, self._unshared_breaks(theirs))))
        spans = {key: self._moved_onto(theirs, key) for key in self._block.spans}
        moved = replace(self._block, contents=[Content()] * len(documents), spans=spans)
        return moved, Match(documents, documents, no_rows, placed)

    def _offset(self, theirs: _Sentences) -> int:
        """How many tokens come before the block's."""
        if theirs.first_token is not None:
            return theirs.first_token
        return int(self._own.breaks[min(theirs.first, len(self._own.lengths))])

    def _same_documents(self, block: Block) -> int | None:
        """Find the first of the predicted documents that equal the block's, if they do."""
        own, place = self._block.contents, _place_of(block.contents, 0)
        first = bisect_left(range(len(own)), place.first, key=lambda at: _place_of(own, at).first)
        if not have_same_texts(block.contents, own[first : first + len(block.contents)]):
            return None
        # The lines may differ, as where only one file has comments.
        is_same = replace(_place_of(own, first), lines=place.lines) == place
        return first if is_same else None

    @cached_property
    def _without_tokens(self) -> Block:
        return replace(self._block, contents=[Content()] * len(self._block.contents))

    @cached_property
    def _span_tokens(self) -> dict[str, tuple[Ints, Ints]]:
        """The first and the last token of each span, counted from the start of the file."""
        return {
            key: (
                self._own.token_at(spans.version, spans.start),
                self._own.token_at(spans.version, spans.end - 1),
            )
            for key, spans in self._block.spans.items()
        }

    def _moved_onto(self, theirs: _Sentences, key: str) -> Spans:
        """The spans that the same tags would give if they had the block's sentence breaks."""
        offset, (firsts, lasts) = self._offset(theirs), self._span_tokens[key]
        size = int(theirs.breaks[-1])
        here = np.arange(lasts.searchsorted(offset), firsts.searchsorted(offset + size))
        first = np.maximum(firsts[here] - offset, 0)
        last = np.minimum(lasts[here] - offset, size - 1)
        if continued := self._block.placement and self._block.placement.continued.get(key):
            opens = ~np.isin(first + offset, continued) | np.isin(first, theirs.breaks)
            here, first, last = here[opens], first[opens], last[np.roll(opens, -1)]
        # A span is cut into one piece for each of the block's sentences that it reaches.
        opening, closing = (theirs.breaks.searchsorted(one, "right") - 1 for one in (first, last))
        pieces = closing - opening + 1
        sentences = ranges(opening, pieces)
        first = np.maximum(first.repeat(pieces), theirs.breaks[sentences])
        last = np.minimum(last.repeat(pieces), theirs.breaks[sentences + 1] - 1)
        return replace(
            self._block.spans[key].take(here.repeat(pieces)),
            version=theirs.token_documents[first],
            start=theirs.token_starts[first],
            end=theirs.token_ends[last],
        )

    def _unshared_breaks(self, theirs: _Sentences) -> tuple[Ints, Ints]:
        """The tokens of the block that open a sentence only here, and only in the project."""
        breaks = self._own.breaks - self._offset(theirs)
        end = min(breaks[-1], theirs.breaks[-1])
        here, there = (one[(one >= 0) & (one < end)] for one in (breaks, theirs.breaks))
        if np.array_equal(here, there):
            return ints(), ints()
        return here[~np.isin(here, there)], there[~np.isin(there, here)]

    def _check(self, theirs: _Sentences, *, may_ask: bool) -> Mask:
        """Which of the block's tokens are other words here. Raises if the files do not align."""
        own, offset, size = self._own, self._offset(theirs), int(theirs.breaks[-1])
        shared = max(min(size, int(own.breaks[-1]) - offset), 0)
        only_here, only_there = self._unshared_breaks(theirs)
        other_breaks = concatenate([only_here, only_there])
        has_words = own.has_words and theirs.has_words
        differs = np.zeros(shared, np.bool_)
        if has_words and (len(other_breaks) or shared < size):
            differs = ~_equal(own.words[offset : offset + shared], theirs.words)
        elif has_words:
            differs = self._differing_tokens(theirs)
        is_last = theirs.bounds[-1] == theirs.total
        is_as_long = theirs.total_tokens == own.breaks[-1] or (
            is_last and offset + size == own.breaks[-1]
        )
        if not has_words:
            # Tags alone show no more than that one file has fewer of the other's breaks.
            if not is_as_long or (len(only_here) and len(only_there)):
                self._refuse_divergence(theirs, other_breaks)
        elif is_as_long and len(other_breaks):
            words = own.words[offset : offset + shared]
            self._refuse_divergence(theirs, _slipped(words, theirs.words, differs).nonzero()[0])
        elif not is_as_long and (len(other_breaks) or is_last or shared < size):
            # A token that differs in a sentence of the right length is only misspelled.
            sound = theirs.breaks[theirs.breaks < other_breaks.min(initial=shared)].max(initial=0)
            self._refuse_divergence(theirs, sound + differs[sound:].nonzero()[0])
        if shared < size:
            raise InputError(
                f"the file ends at line {own.line_of(int(own.breaks[-1]) - 1)}, and the project "
                f"goes on at line {theirs.line_of(shared)}. {_ADVICE}"
            )
        if is_last and not is_as_long:
            raise InputError(
                f"the project ends at line {theirs.line_of(size - 1)}, and this file goes on at "
                f"line {own.line_of(offset + size)}. {_ADVICE}"
            )
        if may_ask and 2 * differs.sum() > shared >= _FEWEST_TO_ASK:
            token = int(differs.argmax())
            raise InputError(
                f"most of their tokens are other words than the project's, such as "
                f"{quote(own.words[offset + token])} on line {own.line_of(offset + token)} for "
                f"{quote(theirs.words[token])}. Are they about the same sentences?",
                [BY_ID],
            )
        return differs

    def _differing_tokens(self, theirs: _Sentences) -> Mask:
        """Where the sentences are as long in both, only those that differ need be split."""
        differs = np.zeros(theirs.breaks[-1], np.bool_)
        first = int(self._own.breaks.searchsorted(self._offset(theirs)))
        texts = self._own.texts[first : first + len(theirs.texts)]
        for sentence in (~_equal(texts, theirs.texts)).nonzero()[0].tolist():
            words = (one[sentence].casefold().split(" ") for one in (texts, theirs.texts))
            unequal = ~_equal(*words)[: theirs.lengths[sentence]]
            differs[theirs.breaks[sentence] :][: len(unequal)] = unequal
        return differs

    def _refuse_divergence(self, theirs: _Sentences, tokens: Ints) -> None:
        """Raise an error that names the first of these tokens, if there are any."""
        if len(tokens):
            token = int(tokens.min())
            raise InputError(
                f"the files part at line {self._own.line_of(self._offset(theirs) + token)} here "
                f"and line {theirs.line_of(token)} of the project. {_ADVICE}"
            )


def _equal(words: list[str], others: list[str]) -> Mask:
    return np.fromiter(map(eq, words, others), np.bool_)


def _slipped(words: list[str], others: list[str], differs: Mask) -> Mask:
    """Which tokens differ because one file has left some out, and so runs ahead of the other."""
    slipped = np.zeros(len(words), np.bool_)
    for step in range(1, _FARTHEST_SLIP + 1) if differs.any() else ():
        for ahead, behind in ((words, others), (others, words)):
            is_later = _equal(ahead, behind[step : len(words)])[: len(words)]
            is_later &= differs[: len(is_later)]
            runs = is_later[:-1] & is_later[1:]
            slipped[: len(runs)] |= runs
    return slipped
