"""Applying what a table's blanks mean to its cells, and recording that in the reading."""

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Mask
from labelscore.labels.block import EMPTY, NOT_GIVEN, REVIEWER, Answers, Block
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.scoring.reading.blank_patterns import Grid, cells_with, may_have_blanks
from labelscore.scoring.reading.record import Blanks


def _decision(code: str, message: str, undo: str = "empty") -> Decision:
    return Decision(code, message, undo={"blank": undo}, confirm={"blank": "auto"})


MARKS = _decision("blank_marks", "Read as a blank: {examples}.")
UNREACHED = _decision(
    "blank_unreached", "A long run of rows that everyone left blank is not counted. Rows: {count}."
)
UNREVIEWED = _decision(
    "blank_unreviewed", "Blanks of the reviewer are unreviewed rows, and not counted: {count}."
)
UNASSIGNED = _decision(
    "blank_unassigned",
    "Blanks of {examples} are rows that they were not assigned, and not counted: {count}.",
)
NO_ANSWER = _decision(
    "blank_no_answer",
    "Blanks of {examples} are no answer, which is wrong where the ground truth has one: {count}.",
    undo="skip",
)
OPTIONAL = _decision(
    "blank_optional",
    "The same rows tend to be blank on all sides, so the empty answer is a class in {examples}.",
    undo="skip",
)


def apply_blanks(
    block: Block, decided: dict[str, Blanks], options: Options, warnings: Warnings
) -> Block:
    """Turn each blank cell into the empty answer or into "not given", as was decided."""
    grid, answers = Grid(block), dict(block.answers)
    for id_, blanks in decided.items():
        if id_ in answers and may_have_blanks(answers[id_], options):
            answers[id_] = _applied(block, grid, id_, blanks, options, warnings)
    return replace(block, answers=answers)


def _applied(
    block: Block, grid: Grid, id_: str, blanks: Blanks, options: Options, warnings: Warnings
) -> Answers:
    answers, names = block.answers[id_], np.array(list(block.labelers.values()), object)
    marked = cells_with(answers, [*blanks.marks, *options.missing])
    is_blank = marked | (answers.codes == EMPTY) if block.table == "wide" else marked
    codes = np.where(marked, EMPTY, answers.codes)
    warnings.decide(MARKS, len(blanks.marks), examples=blanks.marks)

    def leave_out(cells: Mask) -> Mask:
        """Take the blanks among these cells for not given, unless they are so already."""
        left_out: Mask = cells & is_blank & (codes == EMPTY)
        codes[left_out] = NOT_GIVEN
        return left_out

    def record(decision: Decision, cells: Mask) -> None:
        times = grid.by_labeler(cells)[:REVIEWER]
        warnings.decide(decision, times.sum(), examples=names[times > 0])

    if blanks.unreached:
        rows = grid.by_row(leave_out(grid.within(blanks.unreached)))
        # All the questions share these rows.
        warnings.decide(UNREACHED, 0 if warnings.count(UNREACHED) else np.count_nonzero(rows))
    unassigned = grid.of(set(blanks.sharing))
    for code, labeler in enumerate(block.labelers):
        if runs := blanks.unassigned.get(labeler):
            unassigned |= grid.within(runs) & (grid.labeler == code)
    record(UNASSIGNED, leave_out(unassigned))
    if blanks.is_optional:
        if blanks.unreviewed:
            cells = grid.within(blanks.unreviewed) & (grid.labeler == REVIEWER)
            warnings.decide(UNREVIEWED, np.count_nonzero(leave_out(cells)))
        warnings.decide(OPTIONAL, (is_blank & (codes == EMPTY)).any(), examples=[id_])
    else:
        warnings.decide(UNREVIEWED, np.count_nonzero(leave_out(grid.labeler == REVIEWER)))
        unreviewed = grid.by_row((grid.labeler == REVIEWER) & (codes == NOT_GIVEN)) > 0
        record(NO_ANSWER, (codes == EMPTY) & ~grid.spread(unreviewed))
    return replace(answers, codes=codes)
