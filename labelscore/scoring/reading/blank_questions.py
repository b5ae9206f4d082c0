"""Asking about the patterns of blanks that can mean two things."""

from collections.abc import Iterable
from itertools import compress, pairwise

import numpy as np

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints, Mask
from labelscore.labels.block import REVIEWER
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.reading.blank_patterns import MANY, Pattern
from labelscore.scoring.reading.record import RowRange

AS_EMPTY = Choice("A blank is the empty answer", {"blank": "empty"})
AS_SKIPPED = Choice("A blank was not reviewed or not assigned", {"blank": "skip"})

# Labelers miss an empty answer about twice as often as a class. This much more is suspect.
_MISSED_MORE = 0.2
# Work that stopped leaves one run of blank rows, and not one that is broken this often.
_FEWEST_BREAKS, _LONGEST_BREAK = 2, 3
_FEWEST_WORDS = 5
# A pattern that is asked about has to show in this many rows.
_MIN_ROWS = 20


def ask_about_word(text: str, times: int, others: int, uses: Ints, options: Options) -> None:
    """Ask if the reviewer often gives a word such as N/A, and no labeler ever does.

    The reviewer gave it so many `times`, beside `others`. `uses` has each labeler's count.
    """
    # A weak model may well never say "None", but hardly anyone has a class "?" to themselves.
    often = max(_MIN_ROWS, MANY * (times + others)) if fold(text) == "none" else _FEWEST_WORDS
    if times >= often and len(uses) and not uses.any():
        raise InputError(
            f"The reviewer gave {quote(text)} in {times:,} rows, and no labeler ever did.",
            [
                Choice("Those are unreviewed", {"missing": [*options.missing, text]}),
                Choice("It is a class", {"blank": "empty"}),
            ],
        )


def ask_if_sorted(runs: list[RowRange], reviewed: Ints) -> None:
    """Ask if a few stray answers break up one long run of blank rows.

    The table may be sorted by an optional answer. `reviewed` has the reviewer's answers by row.
    """
    gaps = (reviewed[end:start] for (_, end), (start, _) in pairwise(runs))
    breaks = sum(len(gap) <= _LONGEST_BREAK and not gap.any() for gap in gaps)
    if breaks >= _FEWEST_BREAKS and reviewed.any():
        raise InputError(
            "The reviewer left a long run of rows blank, in which the labelers answered only "
            "here and there. Those rows were not reached, or the table is sorted by an "
            "optional answer.",
            [AS_SKIPPED, AS_EMPTY],
        )


def ask_if_a_subset(pattern: Pattern, consulted: Mask, ids: Iterable[str]) -> None:
    """Ask if people are blank on just the same rows, where models answered.

    The question may be optional, or the people may all have been given only the other rows.
    """
    (empty, answered), (blank, given) = pattern.reviewer_rows, pattern.by_row(consulted)
    if blank[answered].any() or (blank < given)[empty].any():
        return
    others_blank, others_given = pattern.by_row(~consulted)
    rows = np.count_nonzero(empty)
    if rows >= _MIN_ROWS and np.mean((others_given > others_blank)[empty]) > 1 - MANY:
        raise InputError(
            f"The reviewer and {quote_some(compress(ids, consulted))} left just the same {rows:,} "
            f"rows blank, and {quote_some(compress(ids, ~consulted))} answered there.",
            [AS_SKIPPED, AS_EMPTY],
        )


def ask_if_also_a_spot_check(pattern: Pattern, consulted: Mask, codes: Ints) -> None:
    """Ask if labelers answer on the reviewer's blanks far more often than they err.

    Some of those blanks may be the empty answer, and others unreviewed.
    """
    grid, (empty, answered) = pattern.grid, pattern.reviewer_rows
    if np.count_nonzero(empty) < _MIN_ROWS or not answered.any():
        return
    truth = np.zeros(grid.rows, codes.dtype)
    truth[grid.row[grid.labeler == REVIEWER]] = codes[grid.labeler == REVIEWER]
    own = pattern.given & grid.of(consulted)
    errors = np.mean((codes != truth[grid.row])[own & answered[grid.row]])
    misses = np.mean(~pattern.blank[own & empty[grid.row]])
    if misses > _MISSED_MORE + 2 * errors:
        raise InputError(
            f"The labelers answered on {misses:.0%} of the reviewer's blanks, and tend to be "
            "blank on the rest. So some blanks may be the empty answer, and others unreviewed. "
            "To keep both meanings, remove the unreviewed rows.",
            [AS_SKIPPED, AS_EMPTY],
        )


def ask_if_also_split(pattern: Pattern, people: Mask) -> None:
    """Ask if people seem to have split the rows of an optional question between them.

    A blank cell may then be the empty answer, or a row that was not assigned.
    """
    answered = pattern.reviewer_rows[1]
    if np.count_nonzero(people) < 2 or np.count_nonzero(answered) < _MIN_ROWS:
        return
    there = answered[pattern.grid.row]
    blanks, given = (pattern.grid.by_labeler(one & there) for one in (pattern.blank, pattern.given))
    shares = (blanks / np.maximum(given, 1))[people]
    # Misses leave some rows that everybody answered, and split work leaves next to none.
    complete = np.count_nonzero(pattern.by_row(people)[0][answered] == 0)
    expected = np.prod(1 - shares) * np.count_nonzero(answered)
    if np.count_nonzero(shares >= MANY) > 1 and complete < max(expected / 4, 1):
        raise InputError(
            "The labelers tend to be blank where the reviewer is, as on an optional question, "
            "and they also seem to have split the rows. To keep both meanings, give a long "
            "table, which has a line for each row that a labeler was assigned.",
            [AS_SKIPPED, AS_EMPTY],
        )
