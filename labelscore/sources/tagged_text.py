"""Sentences of tagged tokens as blocks: what CoNLL files and lists of tags have in common."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelscore.labels.arrays import Ints, concatenate, ints
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Block, Spans
from labelscore.labels.joining.placement import Placement
from labelscore.labels.sentence_contents import SentenceContents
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
# The tags are parsed already, so a fork costs as much as counting some two million tokens.
_BLOCKS_PER_PROCESS = 16

# The spans of each labeler, and under None the reviewer's, by label set.
Versions = dict[str | None, dict[str, TaggedSpans]]


@dataclass(frozen=True)
class TaggedText:
    """Tokens in sentences, sentences in documents, and each labeler's spans over the tokens."""

    contents: SentenceContents
    versions: Versions

    def source(self, warnings: Warnings) -> Source:
        """Open these sentences as a project whose documents are numbered from 1."""
        self._count_stray_tags(warnings)
        blocks = divide((_TOKEN_BYTES * np.diff(self.contents.document_tokens)).tolist())
        header = Header(label_sets=[LabelSet(id=id_) for id_ in self._label_sets])
        return Source(
            "",
            header,
            len(blocks),
            lambda at, _: self._block(blocks[at]),
            warnings,
            blocks_per_process=_BLOCKS_PER_PROCESS,
        )

    def predictions(self, warnings: Warnings, copied: str | None = None) -> Block:
        """Make a block of one labeler's tags. The label set `copied` may repeat the truth."""
        self._count_stray_tags(warnings)
        block = self._block(range(len(self.contents)))
        [version] = self.versions.values()
        continued = {
            key: one.continued.tolist() for key, one in version.items() if len(one.continued)
        }
        block.placement = Placement(continued=continued, copied=copied)
        return block

    @cached_property
    def _label_sets(self) -> list[str]:
        return list(next(iter(self.versions.values())))

    def _count_stray_tags(self, warnings: Warnings) -> None:
        for version in self.versions.values():
            warnings.decide(STRAY_TAG, sum(spans.stray for spans in version.values()))

    def _block(self, documents: range) -> Block:
        ids = list(map(str, range(documents.start + 1, documents.stop + 1)))
        labelers = [labeler for labeler in self.versions if labeler is not None]
        codes = ints(REVIEWER if one is None else labelers.index(one) for one in self.versions)
        contents = self.contents.part(documents)
        return Block(
            documents=ids,
            names=ids,
            rows=np.zeros(len(ids), np.int64),
            contents=contents,
            labelers={labeler: labeler for labeler in labelers},
            version_document=np.tile(np.arange(len(ids)), len(codes)),
            version_labeler=codes.repeat(len(ids)),
            answers={},
            spans={key: self._spans(key, contents.document_tokens) for key in self._label_sets},
            warnings=Warnings(),
        )

    def _spans(self, label_set: str, tokens: Ints) -> Spans:
        bounds = self.contents.token_bounds
        offsets = bounds[tokens]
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
            starts.append(bounds[spans.first[here]] - offsets[document])
            ends.append(bounds[spans.last[here] + 1] - 1 - offsets[document])
        code, version_of, start, end = map(concatenate, (codes, versions, starts, ends))
        return Spans(list(values), code, version_of, start, end)


def bounds_of(lengths: Ints) -> Ints:
    """Return the start of each run when they are laid end to end, and then their total."""
    return np.append(0, lengths.cumsum())
