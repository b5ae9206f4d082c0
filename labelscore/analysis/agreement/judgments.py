"""Every labeler's labels by item, with nobody taken as the ground truth.

There is an entry for each label and none for an item that a labeler was not given, so a crowd of
thousands costs no more than its labels.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Ints, Mask, concatenate, ints, narrow, starts_of
from labelscore.labels.block import EMPTY, REVIEWER
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


class Versions(NamedTuple):
    """Which labeler was given which document."""

    document: Ints
    labeler: Ints


@dataclass(frozen=True)
class Judgments:
    """One question's or label set's labels. The reviewer's code follows all the labelers'."""

    labeler: Ints
    classes: Ints
    document: Ints
    # A span's positions. For an answer, both are its row within its document.
    start: Ints
    end: Ints
    versions: Versions

    def of(self, labelers: Mask) -> "Judgments":
        """Keep only the labels of some labelers, given as a mask over their codes."""
        if (given := labelers[self.versions.labeler]).all():
            return self
        kept = labelers[self.labeler]
        columns = (self.labeler, self.classes, self.document, self.start, self.end)
        labeler, classes, document, start, end = (column[kept] for column in columns)
        versions = Versions(self.versions.document[given], self.versions.labeler[given])
        return Judgments(labeler, classes, document, start, end, versions)

    def rows(self) -> tuple[Ints, int]:
        """Number each answer's row alike for all labelers. Return the numbers and their bound."""
        if not (documents := int(self.document.max(initial=0))):
            return self.start, int(self.start.max(initial=0)) + 1
        lengths = np.zeros(documents + 1, self.start.dtype)
        np.maximum.at(lengths, self.document, self.start)
        sizes = lengths.astype(np.int64) + 1
        return starts_of(sizes)[self.document] + self.start, int(sizes.sum())


def gather_judgments(
    scored_run: ScoredRun, selection: Selection, *, with_reviewer: bool = False
) -> dict[int, Judgments]:
    """Load the selected labels of each selected question and label set, by its index."""
    reviewer = len(scored_run.counts.labelers)
    gathered: dict[int, list[list[Ints]]] = {target: [] for target in selection.targets}
    for part in scored_run.labels(replace(selection, matrices=selection.targets)):
        labels, labeler = part.labels, part.labeler
        kept = part.selected & ((labeler != REVIEWER) | with_reviewer)
        if with_reviewer and getattr(scored_run.targets[part.matrix], "required", False):
            kept &= (labeler != REVIEWER) | (labels.classes != EMPTY)
        given = part.version_selected & ((part.version_labeler != REVIEWER) | with_reviewer)
        at = slice(None) if kept.all() else kept
        start = narrow(labels.start[at])
        gathered[part.matrix].append(
            [
                *(narrow(column[at]) for column in (labeler, labels.classes, part.document)),
                *(start, start if labels.end is labels.start else narrow(labels.end[at])),
                *(part.version_document[given], part.version_labeler[given]),
            ]
        )

    def joined(blocks: list[list[Ints]]) -> Judgments:
        columns = [concatenate(column) for column in zip(*blocks, strict=True)] or [ints()] * 7
        labeler, classes, document, start, end, *versions = columns
        if with_reviewer:
            labeler = np.where(labeler == REVIEWER, np.int64(reviewer), labeler)
            versions[1] = np.where(versions[1] == REVIEWER, reviewer, versions[1])
        return Judgments(labeler, classes, document, start, end, Versions(*versions))

    return {target: joined(blocks) for target, blocks in gathered.items()}
