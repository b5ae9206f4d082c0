"""The contents of documents that are sentences of tokens, held as arrays until they are read.

A file of a million tokens has some 50,000 documents. A `Content` for each, with a list of its
tokens' positions, takes longer to build than the file takes to score, and scoring needs none.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import overload

import numpy as np

from labelscore.labels.arrays import Ints
from labelscore.labels.block import Content
from labelscore.labels.tokens import Sentences, Tokens


# It is no dataclass, since msgspec would store the fields of one in place of a list of contents.
class SentenceContents(Sequence[Content]):
    """Some consecutive documents of a file. Every position is counted from the file's start.

    A slice builds nothing. Indexing or iterating builds the `Content` of all these documents, once.
    """

    def __init__(
        self,
        words: str | None,
        token_bounds: Ints,
        sentence_bounds: Ints,
        document_bounds: Ints,
        lines: Ints,
        totals: tuple[int, int] | None = None,
    ) -> None:
        # The words, with a space after each and a line end after a sentence's last. None if the
        # tags came alone: every token is then one character long.
        self.words = words
        # Where each token starts. This and the next two end with the one after the last.
        self.token_bounds = token_bounds
        # The first token of each sentence.
        self.sentence_bounds = sentence_bounds
        # The first sentence of each document.
        self.document_bounds = document_bounds
        # The line on which each sentence starts.
        self.lines = lines
        # How many sentences and tokens the whole file has.
        self._totals = totals or (len(lines), len(token_bounds) - 1)

    def __len__(self) -> int:
        return len(self.document_bounds) - 1

    def __iter__(self) -> Iterator[Content]:
        return iter(self._contents)

    @overload
    def __getitem__(self, index: int) -> Content: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Content]: ...

    def __getitem__(self, index: int | slice) -> Content | Sequence[Content]:
        if isinstance(index, slice) and index.step is None:
            return self.part(range(len(self))[index])
        return self._contents[index]

    def part(self, documents: range) -> "SentenceContents":
        """Take some consecutive documents."""
        document_bounds = self.document_bounds[documents.start :][: len(documents) + 1]
        first, after = document_bounds[[0, -1]] - self.document_bounds[0]
        sentence_bounds = self.sentence_bounds[first : after + 1]
        first_token, after_token = sentence_bounds[[0, -1]] - self.sentence_bounds[0]
        token_bounds = self.token_bounds[first_token : after_token + 1]
        start, end = token_bounds[[0, -1]] - self.token_bounds[0]
        words, lines = self.words and self.words[start:end], self.lines[first:after]
        return SentenceContents(
            words, token_bounds, sentence_bounds, document_bounds, lines, self._totals
        )

    @cached_property
    def document_tokens(self) -> Ints:
        """The first token of each document, and then the one after the last."""
        tokens: Ints = self.sentence_bounds[self.document_bounds - self.document_bounds[0]]
        return tokens

    @cached_property
    def text_bounds(self) -> Ints:
        """Where each document starts in `words`, and then where the last ends."""
        starts: Ints = self.token_bounds[self.document_tokens - self.sentence_bounds[0]]
        return starts - starts[:1]

    @cached_property
    def texts(self) -> Sequence[str | None]:
        """Each document's text."""
        if (words := self.words) is None:
            return [None] * len(self)
        bounds = pairwise(self.text_bounds.tolist())
        return [words[start : end - 1] if start < end else "" for start, end in bounds]

    def token_positions(self) -> tuple[Ints, Ints]:
        """Find where each token starts and ends in the text of its document."""
        shift = (self.token_bounds[0] + self.text_bounds[:-1]).repeat(np.diff(self.document_tokens))
        return self.token_bounds[:-1] - shift, self.token_bounds[1:] - 1 - shift

    @cached_property
    def _contents(self) -> list[Content]:
        tokens, sentences = self.document_tokens, self.document_bounds
        starts, ends = (column.tolist() for column in self.token_positions())
        lengths, lines = np.diff(self.sentence_bounds).tolist(), self.lines.tolist()
        first_row, first_token = int(sentences[0]), int(tokens[0])
        total_sentences, total_tokens = self._totals
        return [
            Content(
                text,
                Tokens(
                    lengths[row:next_row],
                    starts[token:next_token],
                    ends[token:next_token],
                    Sentences(
                        first=first_row + row,
                        total=total_sentences,
                        lines=lines[row:next_row],
                        first_token=first_token + token,
                        total_tokens=total_tokens,
                    ),
                ),
            )
            for text, (token, next_token), (row, next_row) in zip(
                self.texts,
                pairwise((tokens - first_token).tolist()),
                pairwise((sentences - first_row).tolist()),
                strict=True,
            )
        ]


def texts_of(contents: Sequence[Content]) -> Sequence[str | None]:
    """List each document's text, without building any `Content`."""
    if isinstance(contents, SentenceContents):
        return contents.texts
    return [content.text for content in contents]


def have_same_texts(contents: Sequence[Content], others: Sequence[Content]) -> bool:
    """Whether all these documents have a text, which is that of their counterpart."""
    if isinstance(contents, SentenceContents) and isinstance(others, SentenceContents):
        are_cut_alike = np.array_equal(contents.text_bounds, others.text_bounds)
        return are_cut_alike and contents.words is not None and contents.words == others.words
    texts = texts_of(contents)
    return None not in texts and texts == texts_of(others)


def flagged_contents(contents: Sequence[Content]) -> dict[int, Content]:
    """Find the documents with misplaced spans or unresolved places, which tags never have."""
    if isinstance(contents, SentenceContents):
        return {}
    return {at: one for at, one in enumerate(contents) if one.misplaced or one.unresolved}
