"""What an estimate rests on: how many rows are reviewed, and where they lie."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.rows import ProjectRows
from labelscore.labels.arrays import run_starts, starts_of


class Spread:
    """How the reviewed rows are spread over the selected ones, which may come in pieces."""

    def __init__(self, documents: int) -> None:
        # By document.
        self.rows, self.reviewed = np.zeros((2, documents), np.int64)
        # The places of each document's first and last reviewed row, among its selected ones.
        self._first, self._last = np.zeros((2, documents), np.int64)
        self._longest_within = 0

    @property
    def longest_gap(self) -> int:
        """The most unreviewed rows that follow each other, with the documents laid end to end."""
        starts, is_met = starts_of(self.rows), self.reviewed > 0
        before = np.append(-1, (starts + self._last)[is_met])
        after = np.append((starts + self._first)[is_met], self.rows.sum())
        return max(self._longest_within, int((after - before).max()) - 1)

    def add(self, project: ProjectRows, questions: Sequence[int]) -> None:
        """Count the next rows, as far as a labeler answered one of these questions on them.

        Each document's rows are together, and follow those that it had before.
        """
        is_asked, is_reviewed = (np.zeros(len(project.selected), np.bool_) for _ in range(2))
        for question in questions:
            has_answer = project.asked(question)
            is_asked |= has_answer
            is_reviewed |= has_answer & project.questions[question].is_reviewed
        document = project.document[is_asked]
        at = is_reviewed[is_asked].nonzero()[0]
        if len(at):
            runs, own = run_starts(document), document[at]
            # Each reviewed row's place in its document, and that of the reviewed row before it.
            place = self.rows[own] + at - runs[runs.searchsorted(at, "right") - 1]
            firsts = run_starts(own)
            met, previous = own[firsts], np.roll(place, 1)
            is_new = self.reviewed[met] == 0
            previous[firsts] = np.where(is_new, place[firsts], self._last[met])
            self._longest_within = max(self._longest_within, int((place - previous).max()) - 1)
            self._first[met[is_new]] = place[firsts[is_new]]
            np.maximum.at(self._last, own, place)
            self.reviewed += np.bincount(own, minlength=len(self.rows))
        self.rows += np.bincount(document, minlength=len(self.rows))


class Basis(NamedTuple):
    """The figures that an estimate gives about itself."""

    spread: Spread
    # The most strata that any question has.
    strata: int
    # How many reviewed rows stand for no other. See `surplus.py`.
    surplus: int
    # How many reviewed rows are used, if there were too many to hold them all.
    drawn: int | None = None
