"""A filled-in sample as ground truth: what its blanks mean, and adding it to an earlier review."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, Mask, concatenate, ranges, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block
from labelscore.labels.item_ids import find_rows, loosely, row_ids
from labelscore.labels.missing_values import is_missing_value
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, WarningKind
from labelscore.models.corrections import EMPTY_ANSWER
from labelscore.models.options import Options

UNFILLED = Decision(
    "unfilled_sample",
    "The file of ground truth is a review of some rows, so its blanks are not reviewed yet: "
    "{count}.",
    undo={"blank": "empty"},
)
UNPLACED_REVIEW = WarningKind(
    "unplaced_review",
    "Answers in the file of ground truth whose ids the project lacks, and that are left out: "
    "{count}.",
)
ADDED_REVIEW = Decision(
    "added_review", "The source has ground truth of its own, and --truth adds to it."
)


def as_filled_in(review: Block, *, blanks_are_unreviewed: bool) -> Block:
    """Read a review's `(empty)` as the empty answer and, if so asked, its blanks as unreviewed."""
    warnings, answers = review.warnings.copy(), {}
    for key, column in review.answers.items():
        codes = np.arange(FIRST_VALUE + len(column.values))
        codes[FIRST_VALUE:][[fold(value) == EMPTY_ANSWER for value in column.values]] = EMPTY
        if blanks_are_unreviewed:
            codes[EMPTY] = NOT_GIVEN
            warnings.decide(UNFILLED, np.count_nonzero(column.codes == EMPTY))
        answers[key] = replace(column, codes=codes[column.codes])
    return replace(review, answers=answers, warnings=warnings)


def with_ids_of(review: Block, blocks: Callable[[], Iterable[Block]]) -> Block:
    """Give a review's ids back what a spreadsheet took, such as the zeros of 007."""
    lost = {id_ for content in review.contents for id_ in content.row_ids or ()}
    for block in blocks():
        lost -= find_rows(block, list(lost)).keys()
    if not lost:
        return review
    alike: dict[str, set[str]] = defaultdict(set)
    forms = set(map(loosely, lost))
    for id_ in (id_ for block in blocks() for id_ in row_ids(block) if loosely(id_) in forms):
        alike[loosely(id_)].add(id_)
    own = {id_: min(fitting) for id_ in lost if len(fitting := alike[loosely(id_)]) == 1}
    contents = [
        replace(one, row_ids=[own.get(id_, id_) for id_ in one.row_ids]) if one.row_ids else one
        for one in review.contents
    ]
    return replace(review, contents=contents)


def reviewed_rows(block: Block, options: Options) -> dict[str, Mask]:
    """For each question and each of a block's rows, whether the reviewer wrote an answer."""
    cells, rows = _reviewer_cells(block)
    reviewed = {}
    for key, column in block.answers.items():
        is_written = [False, False, *(not is_missing_value(one, options) for one in column.values)]
        reviewed[key] = np.zeros(int(block.rows.sum()), np.bool_)
        reviewed[key][rows] = np.array(is_written)[column.codes[cells]]
    return reviewed


def with_both_reviews(block: Block, joined: Block) -> Block:
    """Add to a block's ground truth that of `joined`, the same block under another review."""
    is_new = (joined.reviewer_versions() >= 0) & (block.reviewer_versions() < 0)
    if block.spans and is_new.any():
        raise InputError(
            "it reviews documents whose spans have no ground truth, while others' have. Give the "
            "reviewer those documents whole."
        )
    both = with_reviewer(block, is_new.nonzero()[0], joined.answers)
    (cells, rows), (their_cells, their_rows) = _reviewer_cells(both), _reviewer_cells(joined)
    answers = {}
    for key, theirs in joined.answers.items():
        by_row = np.full(int(block.rows.sum()), NOT_GIVEN)
        by_row[their_rows] = theirs.codes[their_cells]
        codes = both.answers[key].codes.astype(np.int64)
        codes[cells] = np.where(by_row[rows] == NOT_GIVEN, codes[cells], by_row[rows])
        # A join keeps the block's own values, under the codes that they had.
        answers[key] = replace(both.answers[key], values=theirs.values, codes=codes)
    joined.warnings.decide(ADDED_REVIEW)
    return replace(both, answers=answers, warnings=joined.warnings)


def with_reviewer(block: Block, documents: Ints, questions: Iterable[str]) -> Block:
    """Give each of these documents a reviewer's version. In a new one, no row is reviewed.

    The result has a column for each of the `questions`, since an absent one is empty throughout.
    """
    lacking = np.unique(documents[block.reviewer_versions()[documents] < 0])
    cells, added = int(block.version_rows.sum()), int(block.rows[lacking].sum())

    def extended(answers: Answers) -> Answers:
        codes = concatenate([answers.codes, np.full(added, NOT_GIVEN, answers.codes.dtype)])
        return answers.with_codes(codes, lambda old: np.append(old, np.full(added, np.nan)))

    answers = dict.fromkeys(questions, Answers([], np.full(cells, EMPTY, np.int8))) | block.answers
    return replace(
        block,
        version_document=concatenate([block.version_document, lacking]),
        version_labeler=concatenate([block.version_labeler, np.full(len(lacking), REVIEWER)]),
        answers={id_: extended(one) if added else one for id_, one in answers.items()},
    )


def _reviewer_cells(block: Block) -> tuple[Ints, Ints]:
    """Where the reviewer's answers are among all the answers, and their rows in the block."""
    versions = (block.version_labeler == REVIEWER).nonzero()[0]
    documents = block.version_document[versions]
    lengths = block.rows[documents]
    return (
        ranges(starts_of(block.version_rows)[versions], lengths),
        ranges(starts_of(block.rows)[documents], lengths),
    )
