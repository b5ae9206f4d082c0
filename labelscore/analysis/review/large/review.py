"""A large table's review, which answers from a census of its pieces."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from labelscore.analysis.review.basis import Basis
from labelscore.analysis.review.large.census import CondensedQuestion, take_census
from labelscore.analysis.review.large.pieces import HeldRows, join_held
from labelscore.analysis.review.large.rules import Rules
from labelscore.analysis.review.large.subsamples import Subsamples, draw_subsamples
from labelscore.analysis.review.review import Review
from labelscore.analysis.review.rows import ProjectRows, questions_of
from labelscore.analysis.review.signals import Norms, find_signals
from labelscore.analysis.review.weights import Weighted, together, weigh
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

# A subsample has about this many labels, counting the reviewer's.
HELD_LABELS = 200_000
# However many labelers and questions there are, a subsample has this many rows.
_FEWEST_ROWS = 2000
# A census is taken again while it shows new cuts, up to this many times in all.
_MOST_CENSUSES = 3
# Hashes of different ids meet by chance less often than this, up to 800 million rows.
_MOST_REPEATED = 0.1


class _Census(NamedTuple):
    questions: dict[int, CondensedQuestion]
    basis: Basis


class _Table:
    """What has been gathered from the pieces for one selection of rows and questions."""

    def __init__(self, subsamples: Subsamples, questions: list[int], size: int) -> None:
        self.subsamples, self.norms = subsamples, Norms()
        project, luck = subsamples.held
        # This fills in the norms, from a plain random sample of all the rows.
        find_signals(project.take((luck < subsamples.overall_limit).nonzero()[0]), self.norms)
        signals = find_signals(project, self.norms)
        self.rules = {at: Rules(at, subsamples, signals, size) for at in questions}
        self.is_counted = False
        self.census: _Census | None = None


class LargeReview(Review):
    """Estimates without loading the table. Only `project` and what rests on it still do that."""

    def __init__(self, scored_run: ScoredRun, selection: Selection, table: _Table) -> None:
        super().__init__(scored_run, selection)
        self._table = table

    def in_full(self) -> Review:
        """The same review, with estimates that come from all the rows in memory."""
        return Review(self.scored_run, self.selection)

    def followed(self, questions: Sequence[int]) -> list[str]:
        """Name the signals that the review clearly followed. An even one needs no census."""
        rules = [self._table.rules[at] for at in questions]
        if not any(one.followed or one.leaning for one in rules):
            return []
        if not (census := self._census()):
            return super().followed(questions)
        names = (name for at in questions for name in census.questions[at].strata.followed)
        return list(dict.fromkeys(names))

    def basis(self) -> Basis:
        """Count what the estimates of the selection's `matrices` rest on."""
        return census.basis if (census := self._census()) else super().basis()

    def is_partial(self) -> bool:
        """Whether the selection's `matrices` have both reviewed rows and others."""
        project = self._table.subsamples.held.project
        # The subsamples have some rows of each kind that the table has.
        is_reviewed = np.concatenate(
            [project.questions[at].is_reviewed[project.asked(at)] for at in self._table.rules]
        )
        return bool(is_reviewed.any() and not is_reviewed.all())

    def weighted(self, questions: Sequence[int]) -> Weighted:
        """The selected labelers' answers to these questions, with their weights."""
        if not (census := self._census()):
            return super().weighted(questions)
        labelers, own = self.selection.labelers, [census.questions[at] for at in questions]
        return together(
            [weigh(one.answers, labelers, one.rows, one.strata, one.condensed) for one in own]
        )

    def _census(self) -> _Census | None:
        if not self._table.is_counted:
            self._table.census, self._table.is_counted = self._take_census(), True
        return self._table.census

    def _take_census(self) -> _Census | None:
        """Count the table. Returns None if only all its rows in memory give the right answer."""
        # The table is shared, and a closer look changes the rules.
        table, all_rules = self._table, deepcopy(list(self._table.rules.values()))
        subsamples = table.subsamples
        # A whole review must give the scores themselves, which no part of it can.
        if not self.is_partial() and min(subsamples.reviewed_limits.values()) < 1:
            return None
        for left in reversed(range(_MOST_CENSUSES)):
            held, tallies = take_census(
                self.scored_run, self.selection, all_rules, table.norms, subsamples.documents
            )
            if not (left and self._look_closer(all_rules, held)):
                break
        # Where ids recur, a row's ticket depends on how many rows before it have the same one.
        if any(tally.repeated_share() > _MOST_REPEATED for tally in tallies):
            return None
        questions = {tally.rules.question: tally.condense(held.project) for tally in tallies}
        is_surplus = np.zeros(len(held.luck), np.bool_)
        for one in questions.values():
            is_surplus[one.rows[one.strata.is_surplus]] = True
        drawn = len(held.luck) if len(held.luck) < subsamples.spread.reviewed.sum() else None
        strata = max(np.count_nonzero(one.strata.rows) for one in questions.values())
        return _Census(
            questions, Basis(subsamples.spread, int(strata), int(is_surplus.sum()), drawn)
        )

    def _look_closer(self, all_rules: list[Rules], held: HeldRows) -> bool:
        """Let the rules learn from the rows that a census held, and tell whether any changed."""
        table = self._table
        doubtful = [rules for rules in all_rules if rules.needs_closer_look()]
        if not doubtful:
            return False
        rows = join_held([table.subsamples.held, held])
        is_from_census = np.arange(len(rows.luck)) >= len(table.subsamples.held.luck)
        signals = find_signals(rows.project, table.norms)
        changed = [rules.look_closer(rows, is_from_census, signals) for rules in doubtful]
        return any(changed)


def review_of(scored_run: ScoredRun, selection: Selection) -> Review:
    """Make the review of a selection's `matrices`, which must be questions.

    A table in pieces is not loaded. What is gathered from it is kept with the run until another
    selection is asked for, since the check, the report and the gate mostly ask for the same.
    """
    if scored_run.load_pieces is None:
        return Review(scored_run, selection)
    rows = (scored_run.load_pieces, selection.where, selection.documents.tobytes())
    key = (*rows, tuple(selection.matrices))
    known, table = scored_run.gathered.get(LargeReview, (None, None))
    if known != key:
        table = _gather(scored_run, selection)
        scored_run.gathered[LargeReview] = key, table
    if isinstance(table, _Table):
        return LargeReview(scored_run, selection, table)
    review = Review(scored_run, selection)
    review.project = table
    return review


def _gather(scored_run: ScoredRun, selection: Selection) -> _Table | ProjectRows:
    """Make the first pass. A table that is large only by its texts gives all its rows."""
    size = max(int(HELD_LABELS / (1 + _answers_per_row(scored_run))), _FEWEST_ROWS)
    subsamples = draw_subsamples(scored_run, selection, size)
    return subsamples.whole_table() or _Table(subsamples, selection.matrices, size)


def _answers_per_row(scored_run: ScoredRun) -> float:
    """About how many answers a row has. In a crowd, that is far fewer than there are labelers."""
    counts = scored_run.counts
    most = len(counts.labelers) * len(questions_of(scored_run))
    pairs = sum(int(matrix.count.sum()) for matrix in counts.matrices)
    if not pairs:
        return most
    # The counts know only the reviewed rows, and the others may have more.
    return min(most, 2 * pairs * len(counts.matrices) / int(counts.items.sum()))
