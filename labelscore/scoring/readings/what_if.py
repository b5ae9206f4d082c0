"""The scores that a project would have if its labels were read in another way."""

import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from labelscore.errors import printable, quote
from labelscore.labels.arrays import Floats, Ints
from labelscore.labels.warnings import Advice
from labelscore.models.metrics import METRICS
from labelscore.scoring.axes import Axis
from labelscore.scoring.classes import Spelling
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.headline import Headline
from labelscore.scoring.scores import Cells, figures_of, join_cells
from labelscore.scoring.totals import cells_by_labeler

# A labeler's F1 changes the conclusion if it moves by this much, or by less and their rank too.
_LARGE_MOVE, _SMALL_MOVE = 0.02, 0.005


class CountedAxis(NamedTuple):
    """An axis on which something was counted, with its cells by labeler."""

    position: int
    axis: Axis
    found: list[Spelling]
    cells: Cells


class WhatIf:
    """A whole project's cells by labeler, to be set against those of other readings."""

    def __init__(self, counts: Counts, axes: list[Axis]) -> None:
        self.counts = counts
        self.axes = axes
        self.labelers = len(counts.labelers)
        self.counted = [
            CountedAxis(index, axes[index], matrix.found, self.by_labeler(index, matrix))
            for index, matrix in enumerate(counts.matrices)
            if len(matrix.count)
        ]

    def by_labeler(self, index: int, matrix: MatrixCounts) -> Cells:
        """Add up some counts of the axis with this index."""
        everything = np.ones(len(self.counts.version_labeler), np.bool_)
        return cells_by_labeler(self.axes[index], self.counts, matrix, everything)

    def name_of(self, labeler: int) -> str:
        """A labeler's name, quoted for a message."""
        return quote(list(self.counts.labelers.values())[labeler])

    def advice(
        self, changed: Mapping[int, Cells], flags: list[str], options: dict[str, Any]
    ) -> Advice:
        """Say what the scores would be with these cells, by index of axis, in place of today's."""
        command = printable(shlex.join(flags))
        first = min(changed)
        was, now = self._both_readings(changed)
        if not (was["total"][0] and now["total"][0]):
            return Advice(f"With {command} nothing would be counted.")

        share = self.axes[first].metrics[0]
        sentence = (
            f"With {command}, {METRICS[share].title.lower()} is {now[share][0]:.1%} and F1 "
            f"{now['f1'][0]:.1%}, not {was[share][0]:.1%} and {was['f1'][0]:.1%}."
        )
        was, now = ({name: values[1:] for name, values in one.items()} for one in (was, now))
        moves = np.nan_to_num(np.fmax(*(abs(now[name] - was[name]) for name in (share, "f1"))))
        old_rank, new_rank = (_ranks(one[self.axes[first].ranked_by]) for one in (was, now))
        # The example is the one whose rank moves most, of those whose scores move the most.
        climbs = abs(new_rank - old_rank) * (moves >= moves.max() / 2)
        most = int(np.lexsort((moves, climbs))[-1])
        # A labeler whose every label was a blank has no score left, which is a change too.
        changes = (
            moves.max() >= _LARGE_MOVE
            or (climbs[most] and moves[most] >= _SMALL_MOVE)
            or ((was["total"] > 0) != (now["total"] > 0)).any()
        )
        if self.labelers > 1 and moves[most] >= _SMALL_MOVE:
            ranks = f" and from rank {old_rank[most]} to {new_rank[most]}" * bool(climbs[most])
            sentence += (
                f" {self.name_of(most)} goes from F1 {was['f1'][most]:.1%} to "
                f"{now['f1'][most]:.1%}{ranks}."
            )
        return Advice(sentence, options, bool(changes), urgency=1)

    def _both_readings(self, changed: Mapping[int, Cells]) -> list[dict[str, Floats]]:
        """Today's figures and the other reading's: of all the labelers, and then of each."""
        groups, cells = 1 + self.labelers, {}
        for one in self.counted:
            other = changed.get(one.position, one.cells).after_pool()
            other = other._replace(group=other.group + groups)
            cells[one.position] = join_cells([one.cells.after_pool(), other])
        figures = self._figures(min(changed), cells, 2 * groups)
        return [
            {name: values[first : first + groups] for name, values in figures.items()}
            for first in (0, groups)
        ]

    def _figures(self, index: int, cells: Mapping[int, Cells], groups: int) -> dict[str, Floats]:
        """The headline's figures if this axis is part of it, and otherwise the axis's own."""
        if self.axes[index].in_headline:
            return figures_of(Headline(self.axes, self.counts, cells, groups).sums())
        return self.axes[index].score(self.counts.matrices[index].found, cells[index], groups)


def _ranks(scores: Floats) -> Ints:
    """Ranks from 1, with the highest score first. Equal scores share a rank."""
    negated = -np.nan_to_num(scores, nan=-1).round(12)
    ranks: Ints = 1 + np.sort(negated).searchsorted(negated)
    return ranks
