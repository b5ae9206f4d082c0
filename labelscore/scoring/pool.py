"""Each labeler against the pool, which is all the others, on the items that they share.

A member is one labeler in one team (see `teams.py`). Labels are only ever compared within a team.
"""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from labelscore.labels.arrays import (
    Floats,
    Ints,
    Mask,
    number_keys,
    ranges,
    starts_of,
    sum_by_slot,
)
from labelscore.scoring.headline import Headline
from labelscore.scoring.scores import Cells, Tallies, figures_of, ratio
from labelscore.scoring.significance import discoveries, stratified_test
from labelscore.scoring.teams import TeamCells, common_teams

# Equal means can differ in their last bit.
_ROUNDING = 1e-12


class Pool:
    """Compares entries, each of which is a labeler in a slice, with the others of their slice.

    `by_team` has the cells of each of the headline's matrices. Their groups are the entries, and
    `slices` has each entry's slice. `metric` is the main score.
    """

    def __init__(
        self, headline: Headline, by_team: Sequence[TeamCells], slices: Ints, metric: str
    ) -> None:
        self._headline, self._slices, self._metric = headline, slices, metric
        self._entries = entries = len(slices)
        hashes, team = common_teams([(part.hashes, part.team) for part in by_team])
        entry, *columns = headline.join([part.cells for part in by_team])

        members, member = number_keys(
            team.astype(np.int64) * entries + entry, len(hashes) * entries
        )
        team, self._entry = np.divmod(members, max(entries, 1))
        # The same labelers are another team in each slice.
        width = int(slices.max(initial=0)) + 1
        teams, self._team = number_keys(team * width + slices[self._entry], len(hashes) * width)
        self._teams = len(teams)
        self._others = np.bincount(self._team, minlength=len(teams))[self._team] - 1
        # The same cells again, with members for their groups.
        self._cells = Cells(member, *(column.astype(np.int64, copy=False) for column in columns))

    def shared(self) -> Floats:
        """Count each entry's labels on the items that somebody else had too."""
        labels = sum_by_slot(self._cells.group, self._cells.number, len(self._entry))
        return sum_by_slot(self._entry, labels * (self._others > 0), self._entries)

    def verdicts(self) -> list[str]:
        """Judge each entry "better", "worse" or "unclear".

        The test is of how often they are right. Its outcome stands only if the main score agrees,
        both on the shared items and on all of an entry's items.
        """
        p_values, sign = stratified_test(
            self._entry, self._team, *self._right_and_counted(), self._entries
        )
        sign *= discoveries(p_values, self._slices)
        if sign.any():
            whole = self._tally(self._cells)
            figures = self._figures(whole, self._entries)
            for gap in (self._gap_in_slice(figures), self.gaps(sign != 0)):
                sign *= sign * gap > _ROUNDING
            sign[(sign > 0) & self._tells_nothing(whole, figures)] = 0
        return list(np.array(["unclear", "better", "worse"])[sign].tolist())

    def gaps(self, wanted: Mask) -> Floats:
        """Compute each wanted entry's main score less the others', on the items that they share.

        It is NaN for the other entries, and for one who shares no item.
        """
        members = wanted[self._entry] & (self._others > 0)
        own = self._tally(self._cells.take(members[self._cells.group]))
        others = self._tally(self._others_cells(members))
        # Both sides are scored at once, with the others' groups after the entries' own.
        both = own.followed_by(others, self._entries)
        scores = self._figures(both, 2 * self._entries)[self._metric]
        return scores[: self._entries] - scores[self._entries :]

    def _others_cells(self, members: Mask) -> Cells:
        """For each of these members, the mean of the cells of the team's other members."""
        cells, teams, size = self._cells, self._teams, self._headline.size
        keys = (self._team[cells.group] * size + cells.truth) * size + cells.predicted
        distinct, place = number_keys(keys, teams * size * size)
        team, cell = np.divmod(distinct, size * size)
        lengths = np.bincount(team, minlength=teams)
        firsts, taken = starts_of(lengths)[self._team], lengths[self._team] * members
        at, member = ranges(firsts, taken), np.arange(len(taken)).repeat(taken)
        number = sum_by_slot(place, cells.number, len(distinct))[at]
        own = members[cells.group]
        own_places = (starts_of(taken) - firsts)[cells.group[own]] + place[own]
        number -= sum_by_slot(own_places, cells.number[own], len(at))
        truth, predicted = (codes[at] for codes in np.divmod(cell, size))
        # Scoring takes fractions of labels as well as it does whole ones.
        return Cells(member, truth, predicted, cast("Ints", number / self._others[member]))

    def _right_and_counted(self) -> tuple[Floats, Floats]:
        """Count each member's right labels, and all their labels.

        Under `--positive`, these are TP and TP + FP + FN, whose ratio rises and falls with F1.
        """
        cells, members = self._cells, len(self._entry)
        if self._metric == "positive_f1":
            is_positive = self._headline.is_positive
            cells = cells.take(is_positive[cells.truth] | is_positive[cells.predicted])
        right = cells.sum_by_group(cells.truth == cells.predicted, members)
        return right, sum_by_slot(cells.group, cells.number, members)

    def _gap_in_slice(self, figures: Mapping[str, Floats]) -> Floats:
        """Compute how far each entry's main score is above its slice's mean.

        The mean is weighted by the labels on shared items. With one such dividing line, nobody who
        is "better" ranks under one who is "worse".
        """
        score = figures[self._metric]
        weights = self.shared() * ~np.isnan(score)
        sums = np.bincount(self._slices, np.nan_to_num(score) * weights)
        return score - ratio(sums, np.bincount(self._slices, weights))[self._slices]

    def _tells_nothing(self, whole: Tallies, figures: Mapping[str, Floats]) -> Mask:
        """Mark who never finds a positive, or in each question is right about one class at most."""
        never_finds: Mask = figures["positive_f1"] == 0
        if not self._headline.has_only_questions:
            return never_finds
        shape = len(self._headline.indexes), self._entries
        slots = self._headline.place[whole.classes] * self._entries + whole.group
        found, used = (
            sum_by_slot(slots, times > 0, shape[0] * shape[1]).reshape(shape).max(axis=0)
            for times in (whole.correct, whole.support)
        )
        is_constant: Mask = (found <= 1) & (used > 1) & (self._metric != "positive_f1")
        return never_finds | is_constant

    def _tally(self, cells: Cells) -> Tallies:
        """Add up members' cells by entry and class."""
        return self._headline.tally(cells.regrouped(self._entry[cells.group]), self._entries)

    def _figures(self, tallies: Tallies, groups: int) -> dict[str, Floats]:
        return figures_of(self._headline.sums_by_matrix(tallies, groups).sum(axis=1))
