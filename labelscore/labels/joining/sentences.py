"""Aligning two files of sentences by position, however each divides them into documents."""

from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, ints, starts_of
from labelscore.labels.block import Block, Content
from labelscore.labels.joining.lookup import NOT_FOUND
from labelscore.labels.joining.matching import TEXT_DIFFERS, Match
from labelscore.labels.warnings import Warnings

_ADVICE = "Give the same tokens, with the same blank lines between sentences, in both."


def has_sentences(block: Block) -> bool:
    """Whether the block comes from a file with a token on each line."""
    return any(content.tokens and content.tokens.sentences for content in block.contents[:1])


class _Sentences:
    """Some documents' sentences and tokens, end to end."""

    def __init__(self, contents: list[Content]) -> None:
        self._contents = contents
        self._tokens = tokens = [content.tokens for content in contents if content.tokens]
        self._places = places = [one.sentences for one in tokens if one.sentences]
        # How many sentences of the file come before these, and how many it has.
        self.first, self.total = places[0].first, places[0].total
        # How many tokens each sentence has.
        self.lengths = ints(chain.from_iterable(one.per_row for one in tokens))
        # The first sentence of each document, and then the one after the last.
        self.bounds = ints([*(place.first for place in places), self.first + len(self.lengths)])

    @cached_property
    def lines(self) -> Ints:
        """The line on which each sentence starts."""
        return ints(chain.from_iterable(place.lines for place in self._places))

    @cached_property
    def texts(self) -> list[str] | None:
        """Each sentence's text, if the file has words."""
        texts = [content.text for content in self._contents]
        return None if None in texts else "\n".join(map(str, texts)).split("\n")

    @cached_property
    def token_documents(self) -> Ints:
        sizes = ints(len(one.starts) for one in self._tokens)
        return np.arange(len(sizes)).repeat(sizes)

    @cached_property
    def token_starts(self) -> Ints:
        return ints(chain.from_iterable(one.starts for one in self._tokens))

    @cached_property
    def token_ends(self) -> Ints:
        return ints(chain.from_iterable(one.ends for one in self._tokens))

    def token_at(self, document: Ints, offset: Ints) -> Ints:
        """The token that holds each of these characters."""
        starts = (self.token_documents << 32) + self.token_starts
        return starts.searchsorted((document << 32) + offset, "right") - 1

    def describe(self, sentence: int) -> str:
        line, length = self.lines[sentence], self.lengths[sentence]
        return f"{length} tokens (line {line} to line {line + length - 1})"


class SentenceAligner:
    """Finds the predictions for a block's sentences by counting sentences from the start."""

    def __init__(self, predictions: Block) -> None:
        self._block = predictions
        self._own = _Sentences(predictions.contents)

    def align(self, block: Block, warnings: Warnings) -> tuple[Block, Match]:
        """The predictions on the block's own tokens, and where they belong in it."""
        own, theirs = self._own, _Sentences(block.contents)
        self._check(theirs)
        first, after = own.bounds[:-1].searchsorted(theirs.bounds[[0, -1]])
        documents, no_rows = np.arange(len(block.documents)), np.full(block.rows.sum(), NOT_FOUND)
        texts = [content.text for content in block.contents]
        own_texts = [content.text for content in self._block.contents[first:after]]
        if None not in texts and own_texts == texts:
            # The usual case: the same words in the same documents, so the positions hold.
            aligned, own_documents = self._without_tokens, first + documents
        else:
            self._warn_of_texts(block, theirs, warnings)
            aligned, own_documents = self._moved_onto(theirs, len(documents)), documents
        return aligned, Match(documents, own_documents, no_rows, int(after - first))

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

    def _moved_onto(self, theirs: _Sentences, documents: int) -> Block:
        offset = starts_of(self._own.lengths)[theirs.first]
        moved = {}
        for key, (firsts, lasts) in self._span_tokens.items():
            here = np.arange(*firsts.searchsorted([offset, offset + theirs.lengths.sum()]))
            first, last = firsts[here] - offset, lasts[here] - offset
            moved[key] = replace(
                self._block.spans[key].take(here),
                version=theirs.token_documents[first],
                start=theirs.token_starts[first],
                end=theirs.token_ends[last],
            )
        return replace(self._block, contents=[Content()] * documents, spans=moved)

    def _warn_of_texts(self, block: Block, theirs: _Sentences, warnings: Warnings) -> None:
        if (texts := self._own.texts) is None:
            return
        differing = [
            id_
            for id_, content, (first, after) in zip(
                block.documents, block.contents, pairwise(theirs.bounds.tolist()), strict=True
            )
            if content.text not in (None, "\n".join(texts[first:after]))
        ]
        warnings.add(TEXT_DIFFERS, len(differing), examples=differing)

    def _check(self, theirs: _Sentences) -> None:
        own = self._own
        lengths = own.lengths[theirs.first :][: len(theirs.lengths)]
        for index in (lengths != theirs.lengths[: len(lengths)]).nonzero()[0][:1].tolist():
            sentence = theirs.first + index
            step = min(lengths[index], theirs.lengths[index])
            if own.texts and theirs.texts:
                words = zip(
                    own.texts[sentence].split(" "), theirs.texts[index].split(" "), strict=False
                )
                step = next((i for i, (one, other) in enumerate(words) if one != other), step)
            raise InputError(
                f"the files part at line {own.lines[sentence] + step} here and line "
                f"{theirs.lines[index] + step} of the project. Sentence {sentence + 1} has "
                f"{own.describe(sentence)} here and {theirs.describe(index)} there. {_ADVICE}"
            )
        if len(lengths) < len(theirs.lengths):
            raise InputError(
                f"the file ends at line {own.lines[-1] + own.lengths[-1] - 1}, and the project "
                f"goes on at line {theirs.lines[len(lengths)]}. {_ADVICE}"
            )
        if theirs.first + len(lengths) == theirs.total < own.total:
            raise InputError(
                f"the project ends at line {theirs.lines[-1] + theirs.lengths[-1] - 1}, and this "
                f"file goes on at line {own.lines[theirs.total]}. {_ADVICE}"
            )
