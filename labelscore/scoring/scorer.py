"""Counting a project, with the predictions that join it."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.positions import with_character_positions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.block_counter import confident_labelers, count_block
from labelscore.scoring.checks import check_project
from labelscore.scoring.corrections.applying import with_corrections
from labelscore.scoring.counts import Counts, Positives
from labelscore.scoring.kinds import targets_of
from labelscore.scoring.majority import with_majority, without_reviewer
from labelscore.scoring.merge import merge_counts
from labelscore.scoring.reading.blank_cells import apply_blanks
from labelscore.scoring.reading.blanks import decide_blanks
from labelscore.scoring.reading.cells import decide_kinds
from labelscore.scoring.reading.declared_blanks import (
    ask_about_spot_check,
    count_blank_rows,
    with_checkboxes,
)
from labelscore.scoring.reading.models import find_models
from labelscore.scoring.reading.own_options import with_own_min_confidence, with_own_options
from labelscore.scoring.reading.probabilities.reader import ProbabilityReader
from labelscore.scoring.reading.record import BlankRows, Blanks, PlacedCorrection, Reading
from labelscore.scoring.reading.vocabulary import ask_about_vocabulary
from labelscore.scoring.targets import Target


class _ReadBlock(NamedTuple):
    """A block with the reading applied, and that reading."""

    block: Block
    reading: Reading
    blank_rows: BlankRows
    positives: Positives


class Scorer:
    """Counts a project: `count` each block, anywhere and in any order, then `merge` in order.

    It decides the reading as it goes, unless it is given the `reading` of a stored run. A table is
    one block, so whatever its cells show is decided in that block. `agents` are the labelers that
    an agent's event reported, each with the options that act on their labels alone. Leave
    it out where no agent can report later.
    """

    def __init__(
        self,
        header: Header,
        options: Options,
        predictions: Sequence[Predictions] = (),
        *,
        agents: Mapping[str, Options] | None = None,
        reading: Reading | None = None,
    ) -> None:
        self.header = header
        self.options = options
        self._predictions = predictions
        self._decides = reading is None
        self._others_may_join = agents is not None
        self._reading = (reading or Reading(reads_probabilities=True)).with_agents(agents or {})
        self._agents = self._reading.own_options()
        self._probabilities = ProbabilityReader(header, options, predictions, self._agents)
        self._last_targets: tuple[Reading, list[Target]] | None = None

    def with_corrections(self, corrections: list[PlacedCorrection]) -> "Scorer":
        """The same scorer, which also applies these corrections."""
        scorer = copy(self)
        scorer._reading = replace(self._reading, corrections=corrections)
        return scorer

    def join(self, block: Block, reading: Reading | None = None) -> Block:
        """Join the predictions into a block, and apply the reading: the counts', if it is given."""
        return self._read(block, self._predictions, reading).block

    def count(self, block: Block) -> Counts:
        """Count one of the source's blocks."""
        read = self._read(block, self._predictions)
        try:
            return self._count(read)
        except InputError:
            self._blame_predictions(block)
            raise

    def merge(self, blocks: Sequence[Counts]) -> Counts:
        """Merge the blocks' counts, and run the checks that need the whole project.

        Raises:
            InputError: With choices, if a point of the reading is open and scores depend on it.
        """
        options, all_targets = self.options, self._targets(blocks[0].reading)
        counts = merge_counts(blocks, all_targets)
        targets = all_targets[: len(counts.matrices)]
        offered = {predictions.labeler: len(predictions) for predictions in self._predictions}
        check_project(counts, targets, self.header, options, offered)
        for predictions in self._predictions:
            counts.warnings.update(predictions.block.warnings)
        if self._decides:
            ask_about_spot_check(counts.blank_rows)
            self._probabilities.check_threshold(counts, others_may_join=self._others_may_join)
            # That is asked of the project without its corrections, which may be few and odd.
            if not self._reading.corrections:
                ask_about_vocabulary(
                    counts, targets, options, self._agents, others_may_join=self._others_may_join
                )
            counts.warnings.ask_if_strict(options)
        return counts

    def _read(
        self, block: Block, predictions: Sequence[Predictions], decided: Reading | None = None
    ) -> _ReadBlock:
        header, options, warnings = self.header, self.options, Warnings()
        decides, reading = self._decides and decided is None, decided or self._reading
        block = with_character_positions(block, options)
        if decides and predictions:
            # Predicted lists join only a question that is known to take several answers. So the
            # source alone decides first, and the other questions are looked at again below.
            reading = decide_kinds(block, header, options, reading, warnings)
        for one in predictions:
            block = one.join(block, reading.applied_to(header))
        block = with_own_options(block, options, self._agents, warnings)
        if options.majority:
            block = without_reviewer(block)
        positives: Positives = {}
        if reading.reads_probabilities:
            block, positives = self._probabilities.read(block, reading, warnings)
        block = with_own_min_confidence(block, self._agents, warnings)
        blank_rows = BlankRows()
        if decides:
            reading = decide_kinds(block, header, options, reading, warnings)
            if options.decides_blanks and block.table:
                reading = replace(reading, blanks=self._decide_blanks(block, reading))
            elif options.decides_blanks:
                blank_rows = count_blank_rows(block, header)
        block = apply_blanks(block, reading.blanks, options, warnings)
        block = with_checkboxes(block, header, options, warnings)
        if options.majority:
            block = with_majority(block, self._targets(reading), self._models(block, reading))
        warnings.update(block.warnings)
        block = with_corrections(block, reading.corrections, header, options, warnings)
        return _ReadBlock(replace(block, warnings=warnings), reading, blank_rows, positives)

    def _decide_blanks(self, block: Block, reading: Reading) -> dict[str, Blanks]:
        # A rating counts only where both sides gave a number, whatever a blank means.
        questions = reading.applied_to(self.header).questions
        ids = [one.id for one in questions if one.section in ("matrices", "multi_answer")]
        return decide_blanks(block, ids, self._models(block, reading), self.options)

    def _models(self, block: Block, reading: Reading) -> set[str]:
        if reading.as_written:
            return set(block.models)
        known = {*block.models, *reading.agents, *confident_labelers(block)}
        return find_models(block.labelers, known, self.options)

    def _targets(self, reading: Reading) -> list[Target]:
        last = self._last_targets
        if last is None or last[0] != reading:
            last = self._last_targets = reading, targets_of(self.header, self.options, reading)
        return last[1]

    def _count(self, read: _ReadBlock) -> Counts:
        counts = count_block(read.block, self._targets(read.reading), self.options, read.reading)
        counts.blank_rows, counts.positives = read.blank_rows, read.positives
        return counts

    def _blame_predictions(self, block: Block) -> None:
        """Find which input an error is in, by counting with one more file at a time."""
        self._count(self._read(block, ()))
        for last, predictions in enumerate(self._predictions, 1):
            try:
                self._count(self._read(block, self._predictions[:last]))
            except InputError as error:
                raise PredictionsError(predictions.labeler, error.message, error.choices) from None
