"""Joining ground truth that is kept in a file of its own into a source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec import structs

from labelscore.errors import InputError, PredictionsError, quote_some
from labelscore.labels.arrays import Mask
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.joining.reviews import (
    UNPLACED_REVIEW,
    as_filled_in,
    reviewed_rows,
    with_both_reviews,
    with_ids_of,
)
from labelscore.labels.warnings import Advice, Warnings
from labelscore.models.options import Options
from labelscore.sources.source import Source


def with_truth(
    source: Source, truth: Predictions, name: str, options: Options, as_it_is: Callable[[], Source]
) -> Source:
    """Make a file the source's ground truth, in place of any that it has.

    A review of some rows that the source left unreviewed, such as a filled-in sample, adds to the
    source's own. `as_it_is` opens the source as it would be read without the file, since a column
    such as `gold` is only then taken for the ground truth.
    """
    is_review = bool(truth.block.placement and truth.block.placement.is_review)
    sizes = accumulate(int(block.rows.sum()) for block in source.read_blocks())
    is_partial = is_review and any(size > len(truth) for size in sizes)
    if is_review:
        skips = is_partial and options.blank != "empty"
        review = as_filled_in(truth.block, blanks_are_unreviewed=skips)
        if is_partial and not options.id_offset:
            review = with_ids_of(review, source.read_blocks)
        truth = Predictions(truth.labeler, review)
    try:
        placed = truth.for_project(source.read_blocks(), options)
    except PredictionsError as error:
        raise InputError(f"{name}: {error.problem}", error.choices) from None
    adds = False
    if is_partial:
        with blaming_truth(name):
            found, adds = _fit(source, placed, options)
            unplaced = _count_answers(truth.block, options) - found
        placed.block.warnings.add(
            UNPLACED_REVIEW, max(unplaced, 0), advice=Advice(changes_conclusion=True)
        )
        if not adds:
            with suppress(InputError):
                if adds := _fit(reviewed := as_it_is(), placed, options).adds:
                    source = reviewed

    def read(index: int, _: Warnings) -> Block:
        own = source.read_block(index)
        with blaming_truth(name):
            block = placed.join_as_reviewer(_unreviewed(own) if adds else own, source.header)
        if source.blocks == 1 and REVIEWER not in block.version_labeler:
            raise no_common_ids(name, block)
        return with_both_reviews(own, block) if adds else block

    reviewer = source.reviewer if adds else None
    return replace(source, read=read, warnings=placed.block.warnings, reviewer=reviewer)


def no_common_ids(name: str, block: Block) -> InputError:
    """The error for a source with this block, when the file of ground truth has none of its ids."""
    return InputError(
        f"none of its ids is in {name}. Spell them alike in both, name a table's ids with "
        f"--id-column, or give --join text. Its documents are {quote_some(block.documents)}."
    )


class _Fit(NamedTuple):
    """How a review fits a source."""

    # How many of the review's answers find their rows.
    placed: int
    # Whether the source has ground truth, and lacks it for most of those answers.
    adds: bool


def _fit(source: Source, review: Predictions, options: Options) -> _Fit:
    placed = own = shared = theirs = 0
    for block in source.read_blocks():
        joined = review.join_as_reviewer(_unreviewed(block), source.header)
        after = reviewed_rows(joined, options)
        placed += _count(after)
        if block.labelers:
            before = reviewed_rows(block, options)
            own, theirs = own + _count(before), theirs + _count(after)
            shared += _count({key: rows & before.get(key, False) for key, rows in after.items()})
    return _Fit(placed, bool(own) and 2 * shared <= theirs)


def _count_answers(review: Block, options: Options) -> int:
    """How many answers a file of ground truth has."""
    as_truth = structs.replace(
        review, version_labeler=np.full(len(review.version_labeler), REVIEWER)
    )
    return _count(reviewed_rows(as_truth, options))


def _count(reviewed: dict[str, Mask]) -> int:
    return sum(int(rows.sum()) for rows in reviewed.values())


def _unreviewed(block: Block) -> Block:
    return block.keep_versions(block.version_labeler != REVIEWER)


@contextmanager
def blaming_truth(name: str) -> Iterator[None]:
    """Say that an error in joining labels is in the file of ground truth that has this name."""
    try:
        yield
    except PredictionsError as error:
        raise InputError(f"the ground truth in {name}: {error.problem}", error.choices) from None
