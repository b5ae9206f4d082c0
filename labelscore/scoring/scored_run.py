"""An evaluation: one run's counts and labels, from which every view of it is made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import msgspec
from pydantic import BaseModel

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.arrays import Ints, Mask, ints
from labelscore.labels.block import Block
from labelscore.labels.predictions import Predictions
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.models.results import Filters, MetadataField, Named, Result, Run
from labelscore.scoring.axes import Axis, FoundClasses, axes_of
from labelscore.scoring.block_counter import count_block
from labelscore.scoring.counts import Counts
from labelscore.scoring.merge import class_table, merge_counts
from labelscore.scoring.pairing import BlockPairing
from labelscore.scoring.pairs import Pairs
from labelscore.scoring.selection import Selection, Selector
from labelscore.scoring.totals import score_selection


class Scorer:
    """Counts a project: `count` each block, anywhere and in any order, then `merge` in order."""

    def __init__(
        self, header: Header, options: Options, predictions: Sequence[Predictions] = ()
    ) -> None:
        self.header = header
        self._options = options
        self._predictions = predictions
        self._axes = axes_of(header)

    def join(self, block: Block) -> Block:
        for predictions in self._predictions:
            block = predictions.join(block, self.header)
        return block

    def count(self, block: Block) -> Counts:
        joined = self.join(block)
        try:
            return count_block(joined, self._axes, self._options)
        except InputError:
            self._blame_predictions(block)
            raise

    def _blame_predictions(self, block: Block) -> None:
        """Raise the source's own fault if it has one, else that of the first bad predictions."""
        count_block(block, self._axes, self._options)
        for predictions in self._predictions:
            block = predictions.join(block, self.header)
            try:
                count_block(block, self._axes, self._options)
            except InputError as error:
                raise PredictionsError(predictions.labeler, str(error)) from None

    def merge(self, blocks: Sequence[Counts]) -> Counts:
        offered = {predictions.labeler: len(predictions) for predictions in self._predictions}
        counts = merge_counts(blocks, self._axes, offered)
        for predictions in self._predictions:
            counts.warnings.update(predictions.block.warnings)
        return counts


@dataclass(frozen=True)
class BlockPairs:
    """One matrix's pairs in one block, with classes, documents and labelers as in the counts."""

    block: Block
    matrix: int
    pairs: Pairs
    # For each pair.
    document: Ints
    labeler: Ints
    selected: Mask
    # `document` less this is the document's index in the block.
    first_document: int


@dataclass(frozen=True)
class ScoredRun:
    project: Named
    run: Run
    header: Header
    counts: Counts
    # Gives a block by its index, with the predictions joined in.
    load_block: Callable[[int], Block]

    @cached_property
    def axes(self) -> list[Axis]:
        return axes_of(self.header)

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.counts, self.axes, self.header.all_skipped())

    @cached_property
    def metadata_fields(self) -> list[MetadataField]:
        """The fields that `by` and `Filters.where` can name. No label is loaded."""
        return []

    def result(self, filters: Filters | None = None, *, by: Sequence[str] = ()) -> Result:
        """Scores come from the counts alone: no label is loaded."""
        return Result(**self._fields(filters))

    def result_json(self, filters: Filters | None = None, *, by: Sequence[str] = ()) -> bytes:
        """The same as JSON, without a model object for each document and cell on the way."""
        return msgspec.json.encode(self._fields(filters), enc_hook=BaseModel.model_dump)

    def _fields(self, filters: Filters | None) -> dict[str, Any]:
        selection = self.selector.select(filters or Filters())
        return {
            "project": self.project,
            "run": self.run,
            **score_selection(self.counts, self.axes, selection),
            "skipped": self.header.all_skipped(),
            "warnings": self.counts.warnings.for_result(),
            "notes": self.counts.warnings.notes,
            "multi_answer": [],
            "ratings": [],
            "absent_labelers": [],
        }

    def pairs(self, selection: Selection, options: Options | None = None) -> Iterator[BlockPairs]:
        """The pairs behind the counts, a block at a time. `options` may differ from the run's."""
        counts = self.counts
        codes = {id_: code for code, id_ in enumerate(counts.labelers)}
        found = {
            matrix: FoundClasses(self.axes[matrix], counts.matrices[matrix].found)
            for matrix in selection.matrices
        }
        ends = accumulate(counts.block_sizes)
        for index, (size, end) in enumerate(zip(counts.block_sizes, ends, strict=True)):
            if not selection.documents[end - size : end].any():
                continue
            block = self.load_block(index)
            pairing = BlockPairing(block, options or self.run.options)
            labelers = ints(codes[id_] for id_ in block.labelers)
            for matrix in selection.matrices:
                pairs = pairing.pairs(self.axes[matrix])
                table = class_table(self.axes[matrix], pairs.found, found[matrix])
                pairs = replace(
                    pairs,
                    found=found[matrix].spellings,
                    truth=table[pairs.truth],
                    predicted=table[pairs.predicted],
                )
                document = end - size + block.version_document[pairs.version]
                labeler = labelers[block.version_labeler[pairs.version]]
                selected = selection.documents[document] & selection.labelers[labeler]
                yield BlockPairs(block, matrix, pairs, document, labeler, selected, end - size)
