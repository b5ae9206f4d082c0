"""Each labeler against the pool, which is all the others, on the items that they share.

A member is one labeler in one team (see `teams.py`). Labels are only ever compared within a team.
"""

from collections.abc import Mapping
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
from labelscore.scoring.counts import Counts
from labelscore.scoring.headline import Headline
from labelscore.scoring.scores import Cells, figures_of, join_cells, ratio
from labelscore.scoring.significance import discoveries, stratified_test
from labelscore.scoring.targets import Target
from labelscore.scoring.teams import TeamCells, join_team_cells

# Equal means can differ in their last bit.
_ROUNDING = 1e-12


class Pool:
    """Compares entries, each of which is a labeler in a slice, with the others of their slice.

    `by_team` has the cells of each selected confusion matrix, by the index of its target. Their
    groups are the entries, and `slices` has each entry's slice. `metric` is the main score.
    """

    def __init__(
        self,
        targets: list[Target],
        counts: Counts,
        by_team: Mapping[int, TeamCells],
        slices: Ints,
        metric: str,
    ) -> None:
        self._targets, self._counts, self._slices, self._metric = targets, counts, slices, metric
        self._entries = entries = len(slices)
        joined = join_team_cells(list(by_team.values()))

        keys = joined.team.astype(np.int64) * entries + joined.cells.group
        members, member = number_keys(keys, len(joined.hashes) * entries)
        team, self._entry = np.divmod(members, max(entries, 1))
        # The same labelers are another team in each slice.
        width = int(slices.max(initial=0)) + 1
        teams, self._team = number_keys(
            team * width + slices[self._entry], len(joined.hashes) * width
        )
        self._others = np.bincount(self._team, minlength=len(teams))[self._team] - 1

        # The same cells again, with members for their groups.
        self._cells: dict[int, Cells] = {}
        first = 0
        for index, part in by_team.items():
            _, *columns = (column.astype(np.int64, copy=False) for column in part.cells)
            self._cells[index] = Cells(member[first : first + len(part.team)], *columns)
            first += len(part.team)

    def shared(self) -> Floats:
        """Count each entry's labels on the items that somebody else had too."""
        cells = join_cells(list(self._cells.values()))
        labels = cells.sum_by_group(1, len(self._entry))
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
            whole = self._headline(
                {index: self._by_entry(cells) for index, cells in self._cells.items()}
            )
            figures = figures_of(whole.sums())
            for gap in (self._gap_in_slice(figures), self.gaps(sign != 0)):
                sign *= sign * gap > _ROUNDING
            sign[(sign > 0) & self._tells_nothing(whole, figures)] = 0
        return list(np.array(["unclear", "better", "worse"])[sign].tolist())

    def gaps(self, wanted: Mask) -> Floats:
        """Compute each wanted entry's main score less the others', on the items that they share.

        It is NaN for the other entries, and for one who shares no item.
        """
        members = wanted[self._entry] & (self._others > 0)
        own = {at: cells.take(members[cells.group]) for at, cells in self._cells.items()}
        others = {at: self._others_cells(at, members) for at in own}
        first, second = (
            figures_of(self._headline({at: self._by_entry(side[at]) for at in side}).sums())
            for side in (own, others)
        )
        return first[self._metric] - second[self._metric]

    def _others_cells(self, index: int, members: Mask) -> Cells:
        """For each of these members, the mean of the cells of the team's other members."""
        cells, teams = self._cells[index], len(self._team)
        size = self._targets[index].size(self._counts.matrices[index].found)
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
        truth, predicted = np.divmod(cell[at], size)
        # Scoring takes fractions of labels as well as it does whole ones.
        return Cells(member, truth, predicted, cast("Ints", number / self._others[member]))

    def _right_and_counted(self) -> tuple[Floats, Floats]:
        """Count each member's right labels, and all their labels.

        Under `--positive`, these are TP and TP + FP + FN, whose ratio rises and falls with F1.
        """
        right, counted = np.zeros((2, len(self._entry)))
        for index, cells in self._cells.items():
            counts: Mask | bool = True
            if self._metric == "positive_f1":
                code = self._targets[index].positive(self._counts.matrices[index].found)
                counts = (cells.truth == code) | (cells.predicted == code)
            right += cells.sum_by_group(counts & (cells.truth == cells.predicted), len(right))
            counted += cells.sum_by_group(counts, len(right))
        return right, counted

    def _gap_in_slice(self, figures: Mapping[str, Floats]) -> Floats:
        """Compute how far each entry's main score is above its slice's mean.

        The mean is weighted by the labels on shared items. With one such dividing line, nobody who
        is "better" ranks under one who is "worse".
        """
        score = figures[self._metric]
        weights = self.shared() * ~np.isnan(score)
        sums = np.bincount(self._slices, np.nan_to_num(score) * weights)
        return score - ratio(sums, np.bincount(self._slices, weights))[self._slices]

    def _tells_nothing(self, whole: Headline, figures: Mapping[str, Floats]) -> Mask:
        """Mark who never finds a positive, or in each question is right about one class at most."""
        never_finds: Mask = figures["positive_f1"] == 0
        if any(self._targets[index].kind != "question" for index in self._cells):
            return never_finds
        tallies, shape = whole.tallies, (len(whole.indexes), self._entries)
        found, used = (
            sum_by_slot(tallies.group, times > 0, shape[0] * shape[1]).reshape(shape).max(axis=0)
            for times in (tallies.correct, tallies.support)
        )
        is_constant: Mask = (found <= 1) & (used > 1) & (self._metric != "positive_f1")
        return never_finds | is_constant

    def _by_entry(self, cells: Cells) -> Cells:
        return cells._replace(group=self._entry[cells.group])

    def _headline(self, cells: Mapping[int, Cells]) -> Headline:
        return Headline(self._targets, self._counts, cells, self._entries)
