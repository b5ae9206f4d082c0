"""Counting a project, with the predictions that join it."""

from collections.abc import Sequence

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.block_counter import count_block
from labelscore.scoring.checks import check_project
from labelscore.scoring.counts import Counts
from labelscore.scoring.kinds import axes_of
from labelscore.scoring.majority import with_majority
from labelscore.scoring.merge import merge_counts
from labelscore.scoring.readings import warn_of_other_readings


class Scorer:
    """Counts a project: `count` each block, anywhere and in any order, then `merge` in order."""

    def __init__(
        self, header: Header, options: Options, predictions: Sequence[Predictions] = ()
    ) -> None:
        self.header = header
        self._options = options
        self._predictions = predictions
        self._axes = axes_of(header, options)

    def join(self, block: Block) -> Block:
        """A source's block as it is counted: with any vote taken, and the predictions in it."""
        block = self._with_truth(block)
        for predictions in self._predictions:
            block = predictions.join(block, self.header)
        return block

    def count(self, block: Block) -> Counts:
        """Count one of the source's blocks."""
        joined = self.join(block)
        try:
            return count_block(joined, self._axes, self._options)
        except InputError:
            self._blame_predictions(self._with_truth(block))
            raise

    def merge(self, blocks: Sequence[Counts]) -> Counts:
        """The whole project's counts, with the warnings that only the whole can give."""
        counts = merge_counts(blocks, self._axes)
        axes = self._axes[: len(counts.matrices)]
        offered = {predictions.labeler: len(predictions) for predictions in self._predictions}
        check_project(counts, axes, self.header, self._options, offered)
        warn_of_other_readings(counts, axes, self._options)
        for predictions in self._predictions:
            counts.warnings.update(predictions.block.warnings)
        counts.warnings.ask_if_strict(self._options)
        for matrix in counts.matrices:
            matrix.trimmed = None
        return counts

    def _with_truth(self, block: Block) -> Block:
        return with_majority(block, self._axes) if self._options.majority else block

    def _blame_predictions(self, block: Block) -> None:
        """Raise the source's own fault if it has one, else that of the first bad predictions."""
        count_block(block, self._axes, self._options)
        for predictions in self._predictions:
            block = predictions.join(block, self.header)
            try:
                count_block(block, self._axes, self._options)
            except InputError as error:
                raise PredictionsError(predictions.labeler, error.message, error.choices) from None
