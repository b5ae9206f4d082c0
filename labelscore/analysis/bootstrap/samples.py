"""Labels by unit of resampling, which is a row for questions and a document for label sets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from labelscore.analysis.chunks import block_rows, in_chunks
from labelscore.analysis.portions import pairs_in_portions
from labelscore.labels.arrays import Ints, concatenate, ints, narrow, starts_of
from labelscore.scoring.run_labels import BlockPairs
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# With fewer, a bootstrap interval is far too narrow.
FEWEST_UNITS = 20


class Sample(NamedTuple):
    """Counts by labeler, unit and cell. The arrays are narrow, so widen them before arithmetic."""

    labeler: Ints
    unit: Ints
    truth: Ints
    predicted: Ints
    number: Ints

    @classmethod
    def join(cls, samples: Sequence["Sample"]) -> "Sample":
        """Concatenate the entries of these samples."""
        return cls(*(concatenate([one[at] for one in samples]) for at in range(len(cls._fields))))

    def take(self, at: Any) -> "Sample":
        """Keep only the entries that an index, a slice or a mask picks."""
        return Sample(*(column[at] for column in self))


class Units(NamedTuple):
    """How many units of each kind have something counted."""

    documents: int
    rows: int

    @property
    def is_enough(self) -> bool:
        """Whether there are any, and enough of each kind that is there."""
        return min(filter(None, self), default=0) >= FEWEST_UNITS


class Sampler:
    """Reads a selection's matrices as samples.

    Classes are numbered through all the matrices, so that one sample holds them all. Units are
    numbered likewise: first the documents, then the rows.
    """

    def __init__(self, scored_run: ScoredRun, selection: Selection) -> None:
        self._run, self._selection = scored_run, selection
        self.counts = selection.counts
        self.matrices = selection.matrices
        self.targets = [scored_run.targets[index] for index in self.matrices]
        self.found = [self.counts.matrices[index].found for index in self.matrices]
        ids = [
            target.classes(found)[0] for target, found in zip(self.targets, self.found, strict=True)
        ]
        sizes = ints(map(len, ids))
        self.first_classes = starts_of(sizes)
        # For each class, its matrix's place in `matrices`.
        self.matrix_of = np.arange(len(sizes)).repeat(sizes)
        # These come from ids, so they do not depend on the order of anything.
        self.class_hashes = ints(
            crc32(ascii((target.id, id_)).encode())
            for target, own in zip(self.targets, ids, strict=True)
            for id_ in own
        ).astype(np.uint64)
        self.first_row = len(self.counts.documents)
        self.is_in_pieces = scored_run.load_pieces is not None
        self.selected_labelers = int(selection.labelers.sum())

    def blocks(self) -> Iterator[Sample]:
        """Yield the selection in parts, with each unit whole in one of them and in order."""
        first_class = dict(zip(self.matrices, self.first_classes.tolist(), strict=True))
        for unit, read in (("document", self._documents), ("row", self._rows)):
            alike = {at: n for at, n in first_class.items() if self._run.targets[at].unit == unit}
            if alike:
                yield from read(alike)

    def by_labeler(self) -> list[Sample]:
        """Load the whole selection, as one sample for each labeler's code."""
        whole = Sample.join(list(self.blocks()))
        whole = whole.take(whole.labeler.argsort(kind="stable"))
        sizes = np.bincount(whole.labeler, minlength=len(self.counts.labelers))
        return [whole.take(slice(*ends)) for ends in pairwise([0, *sizes.cumsum().tolist()])]

    def _documents(self, first_class: dict[int, int]) -> Iterator[Sample]:
        """Yield the spans' samples from the counts by document, without loading labels."""
        counts = self.counts
        ends = counts.version_document.searchsorted([0, *accumulate(counts.block_sizes)])
        cuts = {at: counts.matrices[at].version.searchsorted(ends) for at in first_class}
        for block in range(len(counts.block_sizes)):
            parts = []
            for matrix, first in first_class.items():
                cells, at = counts.matrices[matrix], np.arange(*cuts[matrix][block : block + 2])
                at = at[self._selection.versions[cells.version[at]]]
                version = cells.version[at]
                who = counts.version_labeler[version], counts.version_document[version]
                classes = (
                    side[at].astype(np.int64) + first for side in (cells.truth, cells.predicted)
                )
                parts.append(Sample._make(map(narrow, (*who, *classes, cells.count[at]))))
            yield Sample.join(parts)

    def _rows(self, first_class: dict[int, int]) -> Iterator[Sample]:
        first_row, selection = self.first_row, replace(self._selection, matrices=list(first_class))
        for _, parts in pairs_in_portions(self._run, selection):
            for chunk in in_chunks(parts):
                yield Sample.join(
                    [_answers(one, first_row, first_class[one.matrix]) for one in chunk]
                )
            first_row += int(parts[0].block.rows.sum())


def _answers(part: BlockPairs, first_row: int, first_class: int) -> Sample:
    classes = (
        side.astype(np.int64) + first_class for side in (part.pairs.truth, part.pairs.predicted)
    )
    columns = (part.labeler, first_row + block_rows(part), *classes)
    labeler, unit, truth, predicted = (narrow(column[part.selected]) for column in columns)
    return Sample(labeler, unit, truth, predicted, np.ones(len(unit), np.int8))
