"""Asking about the patterns of blanks that can mean two things."""

import numpy as np

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints
from labelscore.labels.block import REVIEWER
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.reading import blank_measures as measures
from labelscore.scoring.reading.blank_measures import Blank, Coincidence
from labelscore.scoring.reading.blank_patterns import MANY
from labelscore.scoring.reading.blank_survey import TableBlanks

AS_EMPTY = Choice("A blank is the empty answer", {"blank": "empty"})
AS_SKIPPED = Choice("A blank was not reviewed or not assigned", {"blank": "skip"})

# Labelers miss an empty answer about twice as often as a class. This much more is suspect.
_MISSED_MORE = 0.2
# Work that stopped leaves one run of blank rows, and not one that is broken this often.
_FEWEST_BREAKS, LONGEST_BREAK = 2, 3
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


def ask_if_sorted(breaks: int, reviewed: int) -> None:
    """Ask if a few stray answers break up one long run of blank rows.

    The table may be sorted by an optional answer. So many `breaks` have no answer of the reviewer,
    who gave `reviewed` answers in all.
    """
    if breaks >= _FEWEST_BREAKS and reviewed:
        raise InputError(
            "The reviewer left a long run of rows blank, in which the labelers answered only "
            "here and there. Those rows were not reached, or the table is sorted by an "
            "optional answer.",
            [AS_SKIPPED, AS_EMPTY],
        )


def ask_if_a_subset(table: TableBlanks, blank: Blank, consulted: set[str]) -> None:
    """Ask if people are blank on just the same rows, where models answered.

    The question may be optional, or the people may all have been given only the other rows.
    """
    found = Coincidence(*table.total(measures.beside_reviewer, blank, consulted))
    if found.blanks_on_answered or found.blanks_on_empty < found.cells_on_empty:
        return
    rows, _ = _reviewer_rows(table, blank)
    others = [id_ for id_ in table.labelers if id_ not in consulted]
    [answered] = table.total(measures.answers_on_empty_rows, blank, set(others))
    if rows >= _MIN_ROWS and answered / rows > 1 - MANY:
        people = (id_ for id_ in table.labelers if id_ in consulted)
        raise InputError(
            f"The reviewer and {quote_some(people)} left just the same {rows:,} rows blank, and "
            f"{quote_some(others)} answered there.",
            [AS_SKIPPED, AS_EMPTY],
        )


def ask_if_also_a_spot_check(table: TableBlanks, blank: Blank, consulted: set[str]) -> None:
    """Ask if labelers answer on the reviewer's blanks far more often than they err.

    Some of those blanks may be the empty answer, and others unreviewed.
    """
    found = Coincidence(*table.total(measures.beside_reviewer, blank, consulted))
    if _reviewer_rows(table, blank)[0] < _MIN_ROWS or not found.cells_on_answered:
        return
    misses = (found.cells_on_empty - found.blanks_on_empty) / found.cells_on_empty
    if misses <= _MISSED_MORE:
        return
    [errors] = table.total(measures.errors, blank, consulted)
    if misses > _MISSED_MORE + 2 * errors / found.cells_on_answered:
        raise InputError(
            f"The labelers answered on {misses:.0%} of the reviewer's blanks, and tend to be "
            "blank on the rest. So some blanks may be the empty answer, and others unreviewed. "
            "To keep both meanings, remove the unreviewed rows.",
            [AS_SKIPPED, AS_EMPTY],
        )


def ask_if_also_split(table: TableBlanks, blank: Blank, people: set[str]) -> None:
    """Ask if people seem to have split the rows of an optional question between them.

    A blank cell may then be the empty answer, or a row that was not assigned.
    """
    _, answered = _reviewer_rows(table, blank)
    if len(people) < 2 or answered < _MIN_ROWS:
        return
    blanks, given = table.by_labeler(blank, measures.by_labeler_where_answered)
    shares = (blanks / np.maximum(given, 1))[:REVIEWER][[id_ in people for id_ in table.labelers]]
    # Misses leave some rows that everybody answered, and split work leaves next to none.
    [complete] = table.total(measures.complete_rows, blank, people)
    expected = np.prod(1 - shares) * answered
    if np.count_nonzero(shares >= MANY) > 1 and complete < max(expected / 4, 1):
        raise InputError(
            "The labelers tend to be blank where the reviewer is, as on an optional question, "
            "and they also seem to have split the rows. To keep both meanings, give a long "
            "table, which has a line for each row that a labeler was assigned.",
            [AS_SKIPPED, AS_EMPTY],
        )


def _reviewer_rows(table: TableBlanks, blank: Blank) -> tuple[int, int]:
    """Count the rows that the reviewer left blank, and those that they answered."""
    empty, given = (int(one[REVIEWER]) for one in table.by_labeler(blank))
    return empty, given - empty
