"""Blanks in a source that declares its questions: spot checks, and untouched checkboxes."""

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.arrays import Mask
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, Answers, Block
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.blank_questions import AS_EMPTY, AS_SKIPPED
from labelscore.scoring.reading.record import BlankRows

UNTICKED = Decision(
    "unticked_checkbox",
    "Checkboxes that were left untouched are false: {count}, in {examples}.",
    undo={"blank": "empty"},
)

_FEWEST_ROWS = 50
_ALMOST_NONE = 0.1


def count_blank_rows(block: Block, header: Header) -> BlankRows:
    """Count a block's wholly blank rows, if they would be scored as answers."""
    if not block.answers or not _has_optional_question(header):
        return BlankRows()
    rows = BlockLayout(block).rows
    given = np.any([answers.codes != NOT_GIVEN for answers in block.answers.values()], axis=0)
    blank = given & ~_answered_rows(block, header)
    sides = (rows.reviewer, rows.predicted)
    return BlankRows(*(int(np.count_nonzero(s.take(one))) for s in sides for one in (blank, given)))


def ask_about_spot_check(rows: BlankRows) -> None:
    """Raise a question if the reviewer seems to have looked at only some of the rows."""
    is_mostly_blank = rows.reviewed >= _FEWEST_ROWS and 2 * rows.by_reviewer > rows.reviewed
    if is_mostly_blank and rows.by_labelers < _ALMOST_NONE * rows.labeled:
        raise InputError(
            f"The reviewer left {rows.by_reviewer:,} of {rows.reviewed:,} rows wholly blank, and "
            "the labelers almost none, as in a spot check.",
            [AS_SKIPPED, AS_EMPTY],
        )


def with_checkboxes(block: Block, header: Header, options: Options, warnings: Warnings) -> Block:
    """The block with each untouched checkbox as false, since that is how it looked."""
    checkboxes = [question for question in header.questions if question.blank_is_false]
    if not checkboxes or options.blank == "empty" or "false" in map(fold, options.missing):
        return block
    cells = int(block.version_rows.sum())
    # Where blanks are skipped, a row with no answer at all was never seen.
    was_seen = _answered_rows(block, header) if options.blank == "skip" else True
    filled = {}
    for question in checkboxes:
        answers = block.answers.get(question.id) or Answers([], np.full(cells, EMPTY))
        untouched = (answers.codes == EMPTY) & was_seen
        codes = answers.codes.astype(np.int32)
        codes[untouched] = FIRST_VALUE + len(answers.values)
        filled[question.id] = replace(answers, values=[*answers.values, "false"], codes=codes)
        name = question.name or question.id
        warnings.decide(UNTICKED, np.count_nonzero(untouched), examples=[name])
    return replace(block, answers=block.answers | filled)


def _has_optional_question(header: Header) -> bool:
    return any(
        question.section in ("matrices", "multi_answer")
        and (question.blank_is_false or not question.required)
        for question in header.questions
    )


def _answered_rows(block: Block, header: Header) -> Mask:
    """For each row of each version, whether it has an answer to any question that is scored."""
    answered = np.zeros(int(block.version_rows.sum()), np.bool_)
    for question in header.questions:
        if question.section and question.id in block.answers:
            answered |= block.answers[question.id].codes >= FIRST_VALUE
    return answered
