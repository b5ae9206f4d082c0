"""Comparing the labelers of one block with its reviewer."""

from functools import cached_property

from labelscore.errors import InputError
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.scoring.axes import Axis
from labelscore.scoring.pairs import Pairs
from labelscore.scoring.rows import RowLayout
from labelscore.scoring.spans import SpanLayout


class BlockPairing:
    def __init__(self, block: Block, options: Options) -> None:
        self.block = block
        self.warnings = Warnings()
        self._options = options
        self.reviewer_versions = block.reviewer_versions()
        reviewed = self.reviewer_versions[block.version_document] >= 0
        # The labelers' versions of reviewed documents.
        self.compared = (reviewed & (block.version_labeler != REVIEWER)).nonzero()[0]

    @cached_property
    def rows(self) -> RowLayout:
        return RowLayout(self.block, self.compared, self.reviewer_versions)

    @cached_property
    def spans(self) -> SpanLayout:
        return SpanLayout(self.block, self.compared, self.reviewer_versions)

    def pairs(self, axis: Axis) -> Pairs:
        try:
            if axis.kind == "question":
                return self.rows.pair(axis, self.warnings)
            return self.spans.pair(axis, self._options, self.warnings)
        except InputError as error:
            raise InputError(f"{axis}: {error}") from None
