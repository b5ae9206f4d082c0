"""The rules that place any row in a cell, and say how likely a reviewed one is to be held."""

import numpy as np

from labelscore.analysis.review.cuts import FALSE_ALARMS, Cut, apply_cuts, names_of, split_by_review
from labelscore.analysis.review.large.pieces import HeldRows
from labelscore.analysis.review.large.subsamples import Subsamples
from labelscore.analysis.review.lottery import find_lottery, keys_of
from labelscore.analysis.review.rows import QuestionRows
from labelscore.analysis.review.signals import CELLS, Signal, Signals
from labelscore.analysis.review.strata import has_trend
from labelscore.labels.arrays import Floats, Ints, Mask, sum_by_slot

# However small a part is, about so many of its reviewed rows are held.
_FEWEST_HELD = 200
# A part is tested again once this many times as much of its review is held as was tested.
_CLOSER_LOOK = 2
# To show where the draw of `sample` ended, a cell's lowest tickets must reach well past its review.
_TICKETS_PER_REVIEWED, _FEWEST_TICKETS = 4, 500


class Rules:
    """One question's cuts and chances, as the subsamples suggest them."""

    def __init__(self, question: int, subsamples: Subsamples, signals: Signals, size: int) -> None:
        """`signals` are those of the held rows. About `size` reviewed rows are to be held."""
        self.question, self._size = question, size
        project, luck = subsamples.held
        own = project.questions[question]
        self._reviewed_limit = subsamples.reviewed_limits[question]
        self._unreviewed_limit = subsamples.unreviewed_limits[question]
        limit = np.where(own.is_reviewed, self._reviewed_limit, self._unreviewed_limit)
        rows = (project.asked(question) & (luck < limit)).nonzero()[0]
        is_reviewed = own.is_reviewed[rows]

        part, self.cuts = split_by_review(signals.all, rows, is_reviewed)
        cell = np.unique(part * CELLS + signals.cell[rows], return_inverse=True)[1]
        keys = project.key[rows]
        # The tests take the tickets for independent, so rows with the same id need other keys.
        keys = np.where(keys >> 32, keys_of(keys >> 32), keys)
        self.lottery = find_lottery(keys, is_reviewed, cell, FALSE_ALARMS)
        self._has_groups = self.lottery is not None and bool(signals.groups)
        if self._has_groups:
            self.cuts = split_by_review(self._tried(signals), rows, is_reviewed)[1]
        leans = self.lottery is not None or has_trend(signals.rank[rows], is_reviewed)
        # What the review follows if no cut shows more.
        self.leaning = [signals.all[0].name] if leans else []
        self.followed = names_of(self.cuts, self._tried(signals))
        # For each part, the share of its reviewed rows on which it was tested.
        self._tested = np.full(len(self.cuts) + 1, self._reviewed_limit)
        self._class_chances = _ClassChances(own.take(rows[is_reviewed]), self._reviewed_limit, size)
        self._set_chances(self.cells(signals)[rows], is_reviewed, limit[rows])

    def cells(self, signals: Signals) -> Ints:
        """Give each row its cell, which is numbered throughout the parts."""
        return apply_cuts(self.cuts, self._tried(signals)) * CELLS + signals.cell

    def chances(self, question: QuestionRows, cell: Ints) -> Floats:
        """For each row, the chance that it is held if it is reviewed."""
        chance = self.part_chances[cell // CELLS]
        if self._reviewed_limit == 1:
            return chance
        return np.maximum(chance, self._class_chances.of(question))

    def needs_closer_look(self) -> bool:
        """Whether the chances hold much more of some part's review than was tested."""
        return bool((self.part_chances > _CLOSER_LOOK * self._tested).any())

    def look_closer(self, rows: HeldRows, is_from_census: Mask, signals: Signals) -> bool:
        """Test the thinly reviewed parts again, and tell whether that gave new cuts.

        Beside millions of reviewed rows, a subsample has too few of another thousand to show how
        those were chosen, or just where the millions end. The census holds them all.
        `rows` are those of the subsamples and of the census together.
        """
        project, luck = rows
        part, before = self.cells(signals) // CELLS, len(self.cuts)
        is_reviewed = project.questions[self.question].is_reviewed
        limit = np.where(is_reviewed, self.part_chances[part], self._unreviewed_limit)
        is_used = project.asked(self.question) & (is_reviewed == is_from_census) & (luck < limit)
        for code in (self.part_chances > _CLOSER_LOOK * self._tested).nonzero()[0].tolist():
            members = (is_used & (part == code)).nonzero()[0]
            cuts = split_by_review(self._tried(signals), members, is_reviewed[members])[1]
            # These cuts call the part 0, and number their new parts from 1.
            first = len(self.cuts)
            self.cuts += [Cut(first + cut.part if cut.part else code, *cut[1:]) for cut in cuts]
            self._tested[code] = self.part_chances[code]
            self._tested = np.append(self._tested, np.full(len(cuts), self._tested[code]))
        if len(self.cuts) == before:
            return False
        self.followed = names_of(self.cuts, self._tried(signals))
        self._set_chances(self.cells(signals)[is_used], is_reviewed[is_used], limit[is_used])
        return True

    def _tried(self, signals: Signals) -> list[Signal]:
        # Only `sample` is known to have had filters.
        return [*signals.all, *signals.groups] if self._has_groups else signals.all

    def _set_chances(self, cell: Ints, is_reviewed: Mask, held_by: Floats) -> None:
        """Choose the chances from some rows, which were held with the chances `held_by`."""
        cells = (len(self.cuts) + 1) * CELLS
        sizes, reviewed = (
            sum_by_slot(cell, counted / held_by, cells) for counted in (1, is_reviewed)
        )
        part_sizes, part_reviewed = (
            one.reshape(-1, CELLS).sum(axis=1) for one in (sizes, reviewed)
        )
        wanted = np.maximum(_share_out(self._size, part_sizes, part_reviewed), _FEWEST_HELD)
        self.part_chances: Floats = np.minimum(wanted / np.maximum(part_reviewed, 1), 1)
        if self._reviewed_limit == 1:
            self.part_chances[:] = 1
        # For each cell, the ticket of `lottery` below which every row is noted.
        wanted = _TICKETS_PER_REVIEWED * reviewed + _FEWEST_TICKETS
        self.ticket_limits: Floats = np.minimum(wanted / np.maximum(sizes, 1), 1)


def _share_out(total: int, sizes: Floats, reviewed: Floats) -> Floats:
    """Share out the held rows in proportion to the parts' sizes, which is most precise.

    A part's share may pass its review, and the others then get what it cannot use.
    """
    rates = np.sort(np.append(0, reviewed / np.maximum(sizes, 1)))
    totals = np.minimum(rates[:, None] * sizes, reviewed).sum(axis=1)
    shares: Floats = np.interp(total, totals, rates) * sizes
    return shares


class _ClassChances:
    """Higher chances for the rows of a rare class or labeler, whose scores need rows too."""

    def __init__(self, reviewed: QuestionRows, limit: float, size: int) -> None:
        keys = np.concatenate(self._keys(reviewed))
        self._known, counts = np.unique(keys, return_counts=True)
        # A class that the subsample lacks is taken to be as rare as one that it has once.
        self._rarest = min(size / 2 / max(len(counts), 1) * limit, 1)
        self._chances = np.minimum(size / 2 / max(len(counts), 1) * limit / counts, 1)

    def of(self, question: QuestionRows) -> Floats:
        """For each row, the highest chance that its truth or any of its answers gives it."""
        of_truth, of_answers = map(self._look_up, self._keys(question))
        chance: Floats = of_truth * question.is_reviewed
        np.maximum.at(chance, question.row, of_answers)
        return chance

    def _look_up(self, keys: Ints) -> Floats:
        at = np.minimum(self._known.searchsorted(keys), len(self._known) - 1)
        return np.where(self._known[at] == keys, self._chances[at], self._rarest)

    @staticmethod
    def _keys(question: QuestionRows) -> tuple[Ints, Ints]:
        """A number for each row's truth, and one for each answer's labeler and class."""
        labeler = question.labeler.astype(np.int64) + 1
        return question.truth.astype(np.int64), (labeler << 32) + question.predicted
