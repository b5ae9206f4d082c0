"""Sentences of tagged tokens as blocks: what CoNLL files and lists of tags have in common."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from labelscore.labels.arrays import Ints, concatenate, ints
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Block, Content, Spans
from labelscore.labels.joining.placement import Placement
from labelscore.labels.tokens import Sentences, Tokens
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Header, LabelSet
from labelscore.sources.source import Source, divide
from labelscore.sources.tags import TaggedSpans

# The id of the label set where there is only one.
LABEL_SET = "entities"

STRAY_TAG = Decision(
    "stray_tag", "An I- or E- tag that continues no span opens one, as in conlleval: {count}."
)

# What a token weighs when documents are grouped into blocks.
_TOKEN_BYTES = 16

# The spans of each labeler, and under None the reviewer's, by label set.
Versions = dict[str | None, dict[str, TaggedSpans]]


@dataclass(frozen=True)
class TaggedText:
    """Tokens in sentences, sentences in documents, and each labeler's spans over the tokens."""

    # The words, with a space after each and a line end after a sentence's last. None if the
    # tags came alone: every token is then one character long.
    words: str | None
    # Where each token starts in `words`. This and the next two end with the total.
    token_bounds: Ints
    # The first token of each sentence.
    sentence_bounds: Ints
    # The first sentence of each document.
    document_bounds: Ints
    # The line on which each sentence starts.
    lines: Ints
    versions: Versions

    def source(self, warnings: Warnings) -> Source:
        """Open these sentences as a project whose documents are numbered from 1."""
        self._count_stray_tags(warnings)
        blocks = divide((_TOKEN_BYTES * np.diff(self._document_tokens)).tolist())
        header = Header(label_sets=[LabelSet(id=id_) for id_ in self._label_sets])
        return Source("", header, len(blocks), lambda at, _: self._block(blocks[at]), warnings)

    def predictions(self, warnings: Warnings, copied: str | None = None) -> Block:
        """Make a block of one labeler's tags. The label set `copied` may repeat the truth."""
        self._count_stray_tags(warnings)
        block = self._block(range(len(self.document_bounds) - 1))
        [version] = self.versions.values()
        continued = {
            key: one.continued.tolist() for key, one in version.items() if len(one.continued)
        }
        block.placement = Placement(continued=continued, copied=copied)
        return block

    @cached_property
    def _document_tokens(self) -> Ints:
        return self.sentence_bounds[self.document_bounds]

    @cached_property
    def _label_sets(self) -> list[str]:
        return list(next(iter(self.versions.values())))

    def _count_stray_tags(self, warnings: Warnings) -> None:
        for version in self.versions.values():
            warnings.decide(STRAY_TAG, sum(spans.stray for spans in version.values()))

    def _block(self, documents: range) -> Block:
        ids = [str(number + 1) for number in documents]
        labelers = [labeler for labeler in self.versions if labeler is not None]
        codes = ints(REVIEWER if one is None else labelers.index(one) for one in self.versions)
        tokens = self._document_tokens[documents.start : documents.stop + 1]
        return Block(
            documents=ids,
            names=ids,
            rows=np.zeros(len(ids), np.int64),
            contents=self._contents(documents, tokens),
            labelers={labeler: labeler for labeler in labelers},
            version_document=np.tile(np.arange(len(ids)), len(codes)),
            version_labeler=codes.repeat(len(ids)),
            answers={},
            spans={key: self._spans(key, tokens) for key in self._label_sets},
            warnings=Warnings(),
        )

    def _contents(self, documents: range, tokens: Ints) -> list[Content]:
        """Cut out each document's text and tokens. `tokens` has the bounds of the documents."""
        offsets = self.token_bounds[tokens]
        shift = offsets[:-1].repeat(np.diff(tokens))
        bounds = self.token_bounds[tokens[0] : tokens[-1] + 1]
        starts, ends = (bounds[:-1] - shift).tolist(), (bounds[1:] - 1 - shift).tolist()
        sentences = self.document_bounds[documents.start : documents.stop + 1]
        first, after, total = int(sentences[0]), int(sentences[-1]), len(self.lines)
        lengths = np.diff(self.sentence_bounds[first : after + 1]).tolist()
        lines, words = self.lines[first:after].tolist(), self.words
        before, total_tokens = int(tokens[0]), len(self.token_bounds) - 1
        return [
            Content(
                words and words[start : end - 1],
                Tokens(
                    lengths[row:next_row],
                    starts[token:next_token],
                    ends[token:next_token],
                    Sentences(
                        first + row, total, lines[row:next_row], before + token, total_tokens
                    ),
                ),
            )
            for (start, end), (token, next_token), (row, next_row) in zip(
                pairwise(offsets.tolist()),
                pairwise((tokens - tokens[0]).tolist()),
                pairwise((sentences - first).tolist()),
                strict=True,
            )
        ]

    def _spans(self, label_set: str, tokens: Ints) -> Spans:
        offsets = self.token_bounds[tokens]
        values: dict[str, int] = {}
        codes, versions, starts, ends = [], [], [], []
        for number, version in enumerate(self.versions.values()):
            spans = version[label_set]
            here = slice(*spans.first.searchsorted(tokens[[0, -1]]))
            used, indexes = np.unique(spans.codes[here], return_inverse=True)
            recode = ints(values.setdefault(spans.classes[code], len(values)) for code in used)
            document = tokens.searchsorted(spans.first[here], "right") - 1
            codes.append(FIRST_VALUE + recode[indexes])
            versions.append(number * (len(tokens) - 1) + document)
            starts.append(self.token_bounds[spans.first[here]] - offsets[document])
            ends.append(self.token_bounds[spans.last[here] + 1] - 1 - offsets[document])
        code, version_of, start, end = map(concatenate, (codes, versions, starts, ends))
        return Spans(list(values), code, version_of, start, end)


def bounds_of(lengths: Ints) -> Ints:
    """Return the start of each run when they are laid end to end, and then their total."""
    return np.append(0, lengths.cumsum())
