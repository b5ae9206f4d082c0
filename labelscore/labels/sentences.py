"""Aligning two files of sentences by position, however each divides them into documents."""

from itertools import chain

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, ints, starts_of
from labelscore.labels.block import Block, Content, Spans

_ADVICE = "Give the same tokens, with the same blank lines between sentences, in both."


def has_sentences(block: Block) -> bool:
    return any(content.tokens and content.tokens.sentences for content in block.contents[:1])


class _Flat:
    """A block's sentences and tokens, end to end."""

    def __init__(self, block: Block) -> None:
        tokens = [content.tokens for content in block.contents if content.tokens]
        places = [one.sentences for one in tokens if one.sentences]
        self.first, self.total = places[0].first, places[0].total
        # For each document.
        self.first_sentences = ints(place.first for place in places)
        self.sizes = ints(len(one.starts) for one in tokens)
        # For each sentence.
        self.lengths = ints(chain.from_iterable(one.per_row for one in tokens))
        self.lines = ints(chain.from_iterable(place.lines for place in places))
        texts = [content.text for content in block.contents]
        self.texts = None if None in texts else "\n".join(map(str, texts)).split("\n")
        # For each token.
        self.document = np.arange(len(tokens)).repeat(self.sizes)
        self.starts = ints(chain.from_iterable(one.starts for one in tokens))
        self.ends = ints(chain.from_iterable(one.ends for one in tokens))

    def token_at(self, document: Ints, offset: Ints) -> Ints:
        starts = (self.document << 32) + self.starts
        return starts.searchsorted((document << 32) + offset, "right") - 1

    def describe(self, sentence: int) -> str:
        line, length = self.lines[sentence], self.lengths[sentence]
        return f"{length} tokens (line {line} to line {line + length - 1})"


class SentenceAligner:
    def __init__(self, predictions: Block) -> None:
        self._block = predictions
        self._own = own = _Flat(predictions)
        self._first_tokens = starts_of(own.lengths)
        self._spans = {
            key: (
                own.token_at(spans.version, spans.start),
                own.token_at(spans.version, spans.end - 1),
            )
            for key, spans in predictions.spans.items()
        }

    def align(self, block: Block) -> tuple[Block, int]:
        """The predictions as the block divides and places them, and the documents used up."""
        own, theirs = self._own, _Flat(block)
        self._check(theirs)
        end = theirs.first + len(theirs.lengths)
        offset = self._first_tokens[theirs.first]
        spans = {}
        for key, (first, last) in self._spans.items():
            here = slice(*first.searchsorted([offset, offset + len(theirs.starts)]))
            opening, closing, given = (
                first[here] - offset,
                last[here] - offset,
                self._block.spans[key],
            )
            spans[key] = Spans(
                given.values,
                given.codes[here],
                theirs.document[opening],
                theirs.starts[opening],
                theirs.ends[closing],
            )
        firsts = theirs.first_sentences.tolist()
        aligned = replace(
            self._block,
            documents=block.documents,
            names=block.names,
            rows=block.rows,
            contents=[
                Content("\n".join(own.texts[first:after]) if own.texts else None)
                for first, after in zip(firsts, [*firsts[1:], end], strict=True)
            ],
            version_document=np.arange(len(firsts)),
            version_labeler=np.zeros(len(firsts), np.int64),
            spans=spans,
        )
        return aligned, int(
            ((own.first_sentences >= theirs.first) & (own.first_sentences < end)).sum()
        )

    def _check(self, theirs: _Flat) -> None:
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
