"""The second pass: every row is counted in its cell, and the reviewed ones are held."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.large.pieces import (
    Documents,
    HeldRows,
    join_held,
    read_rows,
    with_ids,
)
from labelscore.analysis.review.large.rules import Rules
from labelscore.analysis.review.lottery import tickets
from labelscore.analysis.review.rows import ProjectRows, QuestionRows
from labelscore.analysis.review.signals import CELLS, Norms, find_signals
from labelscore.analysis.review.strata import (
    FEWEST_REVIEWED,
    Strata,
    clearly_followed,
    merge_cells,
)
from labelscore.analysis.review.surplus import find_surplus
from labelscore.analysis.review.weights import Condensed
from labelscore.labels.arrays import Floats, Ints, Mask, concatenate, ints, sum_by_key, sum_by_slot
from labelscore.scoring.classes import NO_CLASS
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# Every held row speaks for a little of its stratum, so that the stratum counts as reviewed.
_LEAST_OTHERS = 1e-6


class CondensedQuestion(NamedTuple):
    """The held rows, and then one unreviewed row for each cell, labeler and class of the rest."""

    answers: QuestionRows
    condensed: Condensed
    # As `Review.stratified` gives them.
    rows: Ints
    strata: Strata


class Tally:
    """What the census finds for one question."""

    def __init__(self, rules: Rules, labelers: int, classes: int) -> None:
        self.rules = rules
        self._shape = ((len(rules.cuts) + 1) * CELLS, labelers, classes)
        # By cell.
        self.rows, self.reviewed = np.zeros((2, self._shape[0]), np.int64)
        # The answers of the rows that are not held, by an index into `_shape`.
        self._keys, self._times = ints(), ints()
        # For each piece, the cell and the chance of each held row.
        self._cells: list[Ints] = []
        self._chances: list[Floats] = []
        # For each piece, the key and the cell of each row with a low ticket, and if it is reviewed.
        self._low: list[Ints] = []

    def add(self, rows: HeldRows, cell: Ints, chance: Floats, held: Ints) -> None:
        """Count a piece's rows, of which those in `held` are kept for some question."""
        project, rules = rows.project, self.rules
        question, is_asked = project.questions[rules.question], project.asked(rules.question)
        self.rows += np.bincount(cell[is_asked], minlength=len(self.rows))
        self.reviewed += np.bincount(
            cell[is_asked & question.is_reviewed], minlength=len(self.rows)
        )
        self._cells.append(cell[held])
        self._chances.append(chance[held])
        is_other = is_asked.copy()
        is_other[held] &= ~question.is_reviewed[held]
        at = is_other[question.row]
        columns = (cell[question.row[at]], question.labeler[at], question.predicted[at])
        space = int(np.prod(self._shape))
        keys, times = sum_by_key(np.ravel_multi_index(columns, self._shape), space)
        keys, times = concatenate([self._keys, keys]), concatenate([self._times, times])
        self._keys, self._times = sum_by_key(keys, space, times)
        if rules.lottery is not None:
            is_low = tickets(project.key, rules.lottery) < rules.ticket_limits[cell]
            is_low &= is_asked & (rows.luck < rules.part_chances[cell // CELLS])
            self._low.append(np.stack([project.key, cell, question.is_reviewed])[:, is_low])

    def reorder(self, order: Ints) -> None:
        """Put what is known of all the held rows into this order."""
        self._cells = [concatenate(self._cells)[order]]
        self._chances = [np.concatenate(self._chances)[order]]

    def repeated_share(self) -> float:
        """The share of the rows with low tickets whose key an earlier one has too."""
        keys = concatenate([low[0] for low in self._low])
        return 1 - len(np.unique(keys)) / len(keys) if len(keys) else 0

    def condense(self, held: ProjectRows) -> CondensedQuestion:
        """Join the cells into strata, and put the held rows and the counted ones together."""
        rules, own = self.rules, held.questions[self.rules.question]
        cell, chance = concatenate(self._cells), np.concatenate(self._chances)
        is_used = held.asked(rules.question) & own.is_reviewed
        strata = merge_cells(np.bincount(cell[is_used], minlength=len(self.rows)))
        stratum, count = strata[cell], int(strata.max()) + 1
        sizes, reviewed = (
            sum_by_slot(strata, one, count).astype(np.int64) for one in (self.rows, self.reviewed)
        )
        is_surplus = is_used & self._is_surplus(held.key, stratum, strata)
        surplus = sum_by_slot(stratum, is_surplus / chance, count)
        standing_in = np.maximum(reviewed - surplus, 1)
        has_surplus = bool(is_surplus.any())
        found = rules.followed or ([] if has_surplus else rules.leaning)

        other_cell, labeler, predicted = np.unravel_index(self._keys, self._shape)
        others = np.arange(len(labeler))
        counted = QuestionRows(
            own.target, np.full(len(others), NO_CLASS), labeler, others, predicted, None
        )
        chance = np.append(chance, rules.chances(counted, other_cell))
        cell = np.append(cell, other_cell)
        weight = (sizes / standing_in)[strata[cell]] / chance
        answers = replace(
            own,
            truth=np.append(own.truth, counted.truth),
            labeler=np.append(own.labeler, labeler),
            row=np.append(own.row, len(own.truth) + others),
            predicted=np.append(own.predicted, predicted),
            confidence=None,
        )
        times = np.append(np.ones(len(own.truth), np.int64), self._times)
        rows = np.append(is_used.nonzero()[0], len(own.truth) + others)
        return CondensedQuestion(
            answers,
            Condensed(times, np.maximum(weight - 1, _LEAST_OTHERS)),
            rows,
            Strata(
                part=cell[rows] // CELLS,
                stratum=strata[cell[rows]],
                is_surplus=np.append(is_surplus[is_used], np.zeros(len(others), np.bool_)),
                rows=sizes,
                reviewed=np.bincount(stratum[is_used & ~is_surplus], minlength=count),
                followed=clearly_followed(found, sizes, reviewed, has_surplus=has_surplus),
            ),
        )

    def _is_surplus(self, keys: Ints, stratum: Ints, strata: Ints) -> Mask:
        """Mark the rows that come after their stratum's first stretch, in order of ticket."""
        lottery, nothing = self.rules.lottery, np.zeros(len(keys), np.bool_)
        if lottery is None:
            return nothing
        # A stratum's tickets are known only as far as those of all its cells are.
        ends = np.ones(int(strata.max()) + 1)
        np.minimum.at(ends, strata, self.rules.ticket_limits)
        low = np.concatenate(self._low, axis=1)
        low_keys, cell, reviewed = low[:, tickets(low[0], lottery) < ends[strata[low[1]]]]
        own, is_reviewed = strata[cell], reviewed > 0
        is_surplus = find_surplus(low_keys, is_reviewed, own, lottery, FEWEST_REVIEWED)
        if not is_surplus.any():
            return nothing
        np.minimum.at(ends, own[is_surplus], tickets(low_keys[is_surplus], lottery))
        ends[np.bincount(own[is_reviewed], minlength=len(ends)) < FEWEST_REVIEWED] = 1
        return tickets(keys, lottery) >= ends[stratum]


def take_census(
    scored_run: ScoredRun,
    selection: Selection,
    all_rules: Sequence[Rules],
    norms: Norms,
    documents: Documents,
) -> tuple[HeldRows, list[Tally]]:
    """Go through all the rows. Returns those that are held, and each question's tally."""
    counts, targets = scored_run.counts, scored_run.targets
    tallies = [
        Tally(rules, len(counts.labelers), targets[at].size(counts.matrices[at].found))
        for rules in all_rules
        for at in [rules.question]
    ]
    parts = []
    for piece, rows in read_rows(scored_run, selection):
        if any(rules.lottery is not None for rules in all_rules):
            rows = with_ids(piece, rows, np.arange(len(rows.luck)))
            rows.project.key[:] = documents.final_keys(rows.project)
        signals = find_signals(rows.project, norms)
        cells = [rules.cells(signals) for rules in all_rules]
        # A row is held for all its questions or for none, since their errors go together.
        chance = np.zeros(len(rows.luck))
        for rules, cell in zip(all_rules, cells, strict=True):
            question = rows.project.questions[rules.question]
            is_reviewed = rows.project.asked(rules.question) & question.is_reviewed
            chance = np.maximum(chance, rules.chances(question, cell) * is_reviewed)
        held = (rows.luck < chance).nonzero()[0]
        parts.append(rows.take(held))
        for tally, cell in zip(tallies, cells, strict=True):
            tally.add(rows, cell, chance, held)
    kept = join_held(parts)
    # Unlike the order in which the rows came, this one does not depend on the pieces.
    order = kept.luck.argsort()
    for tally in tallies:
        tally.reorder(order)
    return kept.take(order), tallies
