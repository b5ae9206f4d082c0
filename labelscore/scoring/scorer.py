"""Counting a project, with the predictions that join it."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.arrays import ints
from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.joining.reviews import with_reviewer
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
from labelscore.scoring.reading.blank_survey import BlankSurvey, TableBlanks, survey_blanks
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
from labelscore.scoring.reading.record import BlankRows, PlacedCorrection, Reading
from labelscore.scoring.reading.vocabulary import ask_about_vocabulary
from labelscore.scoring.targets import Target


class ReadBlock(NamedTuple):
    """A block with the reading applied, or with all of it but what the blanks mean."""

    block: Block
    reading: Reading
    positives: Positives
    # What was decided so far. The block has only its own warnings until the reading is whole.
    decisions: Warnings
    blank_rows: BlankRows = BlankRows()


class Offered(NamedTuple):
    """How many predictions a labeler sent, and what was said of them."""

    labeler: str
    size: int
    warnings: Warnings


class Scorer:
    """Counts a project: `count` each block, anywhere and in any order, then `merge` in order.

    It decides the reading as it goes, unless it is given the `reading` of a stored run. A table is
    one block, so whatever its cells show is decided in that block, and `pieces.py` has the steps
    for a large one. `agents` are the labelers that an agent's event reported, each with the
    options that act on their labels alone. Leave it out where no agent can report later.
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
            return self.count_read(read)
        except InputError:
            self._blame_predictions(block)
            raise

    def merge(self, blocks: Sequence[Counts], offered: Sequence[Offered] = ()) -> Counts:
        """Merge the blocks' counts, and run the checks that need the whole project.

        `offered` stands for any predictions that other scorers joined in.

        Raises:
            InputError: With choices, if a point of the reading is open and scores depend on it.
        """
        options, all_targets = self.options, self.targets(blocks[0].reading)
        counts = merge_counts(blocks, all_targets)
        targets = all_targets[: len(counts.matrices)]
        own = (Offered(one.labeler, len(one), one.block.warnings) for one in self._predictions)
        offered = [*offered, *own]
        sizes = {one.labeler: one.size for one in offered}
        check_project(counts, targets, self.header, options, sizes)
        for one in offered:
            counts.warnings.update(one.warnings)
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

    def read_cells(self, block: Block, reading: Reading | None = None) -> ReadBlock:
        """The first step of `join`: all that comes before the meaning of a table's blanks."""
        return self._read_cells(block, self._predictions, reading)

    def survey_blanks(self, read: ReadBlock) -> BlankSurvey:
        """Start the survey by which the blanks of a table, or of one of its pieces, are decided."""
        models = self._models(read.block, read.reading)
        return survey_blanks(read.block, self._with_blanks(read.reading), models, self.options)

    def decide_blanks(self, table: TableBlanks, reading: Reading) -> Reading:
        """Add to the reading what a table's blanks mean, unless something else says so."""
        if not (self._decides and self.options.decides_blanks):
            return reading
        blanks = decide_blanks(table, self._with_blanks(reading), self.options)
        return replace(reading, blanks=blanks)

    def read_blanks(self, read: ReadBlock, reviewed: Collection[str] = ()) -> ReadBlock:
        """The second step of `join`. A piece lacks the review of any `reviewed` documents."""
        header, options = self.header, self.options
        block, reading, warnings = read.block, read.reading, read.decisions.copy()
        if not options.majority:
            block = _with_blank_reviewer(block, reviewed)
        block = apply_blanks(block, reading.blanks, options, warnings)
        block = with_checkboxes(block, header, options, warnings)
        if options.majority:
            block = with_majority(block, self.targets(reading), self._models(block, reading))
            block = _with_blank_reviewer(block, reviewed)
        warnings.update(block.warnings)
        block = with_corrections(block, reading.corrections, header, options, warnings)
        return read._replace(block=replace(block, warnings=warnings))

    def count_read(self, read: ReadBlock) -> Counts:
        """Count a block that has been through both steps."""
        counts = count_block(read.block, self.targets(read.reading), self.options, read.reading)
        counts.blank_rows, counts.positives = read.blank_rows, read.positives
        return counts

    def targets(self, reading: Reading) -> list[Target]:
        """The questions and label sets, as they are counted under a reading."""
        last = self._last_targets
        if last is None or last[0] != reading:
            last = self._last_targets = reading, targets_of(self.header, self.options, reading)
        return last[1]

    def _read(
        self, block: Block, predictions: Sequence[Predictions], decided: Reading | None = None
    ) -> ReadBlock:
        read = self._read_cells(block, predictions, decided)
        if self._decides and decided is None and self.options.decides_blanks:
            if (cells := read.block).table:
                table = TableBlanks([self.survey_blanks(read)], lambda _: cells)
                read = read._replace(reading=self.decide_blanks(table, read.reading))
            else:
                read = read._replace(blank_rows=count_blank_rows(cells, self.header))
        return self.read_blanks(read)

    def _read_cells(
        self, block: Block, predictions: Sequence[Predictions], decided: Reading | None
    ) -> ReadBlock:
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
        if decides:
            reading = decide_kinds(block, header, options, reading, warnings)
        return ReadBlock(block, reading, positives, warnings)

    def _with_blanks(self, reading: Reading) -> list[str]:
        # A rating counts only where both sides gave a number, whatever a blank means.
        questions = reading.applied_to(self.header).questions
        return [one.id for one in questions if one.section in ("matrices", "multi_answer")]

    def _models(self, block: Block, reading: Reading) -> set[str]:
        if reading.as_written:
            return set(block.models)
        known = {*block.models, *reading.agents, *confident_labelers(block)}
        return find_models(block.labelers, known, self.options)

    def _blame_predictions(self, block: Block) -> None:
        """Find which input an error is in, by counting with one more file at a time."""
        self.count_read(self._read(block, ()))
        for last, predictions in enumerate(self._predictions, 1):
            try:
                self.count_read(self._read(block, self._predictions[:last]))
            except InputError as error:
                raise PredictionsError(predictions.labeler, error.message, error.choices) from None


def _with_blank_reviewer(block: Block, reviewed: Collection[str]) -> Block:
    """Give a piece a reviewer's version with no rows, of the documents that others review."""
    if not reviewed:
        return block
    documents = ints(at for at, id_ in enumerate(block.documents) if id_ in reviewed)
    return with_reviewer(block, documents, ())
