"""Deciding what the blanks in a table mean. docs/reading.md has the rules."""

from collections.abc import Collection
from itertools import compress, pairwise
from math import sqrt

import numpy as np

from labelscore.labels.block import REVIEWER
from labelscore.labels.missing_values import WRITTEN_BY_PROGRAMS
from labelscore.labels.names import fold
from labelscore.models.options import Options
from labelscore.scoring.reading import blank_measures as measures
from labelscore.scoring.reading.blank_measures import Blank, Coincidence
from labelscore.scoring.reading.blank_patterns import MANY, REVIEWER_ID
from labelscore.scoring.reading.blank_questions import (
    LONGEST_BREAK,
    ask_about_word,
    ask_if_a_subset,
    ask_if_also_a_spot_check,
    ask_if_also_split,
    ask_if_sorted,
)
from labelscore.scoring.reading.blank_survey import TableBlanks
from labelscore.scoring.reading.record import Blanks, RowRange

# People share the work if several leave `MANY` blank. One alone has to leave this much.
_MOST = 0.5
_FEWEST_BLANKS = 2
# Blanks go together if one makes another this much likelier, as a share of what is left to gain,
# and by this many standard deviations.
_LEAST_GAIN, _LEAST_DEVIATIONS = 0.25, 2.5
# On an optional question, at least this share of the empty rows is empty for everybody. In split
# work no row is.
_LEAST_UNANIMOUS = 0.1
# In all but a tiny table, fewer such rows were merely passed over.
_FEWEST_UNANIMOUS = 3


def decide_blanks(
    table: TableBlanks, questions: Collection[str], options: Options
) -> dict[str, Blanks]:
    """What the blanks mean in each of these questions of a table."""
    decided = dict.fromkeys(questions, Blanks())
    doubtful = [id_ for id_ in questions if any(id_ in one.doubtful for one in table.surveys)]
    if doubtful:
        decider = _Decider(table, options)
        marks = {id_: decider.marks(id_) for id_ in doubtful}
        unreached = decider.unreached(marks)
        decided |= {id_: decider.blanks(id_, marks[id_], unreached) for id_ in doubtful}
    return decided


class _Decider:
    """Decides on the blanks of one table."""

    def __init__(self, table: TableBlanks, options: Options) -> None:
        self._table, self._options, self._ids = table, options, table.labelers
        self._is_wide = table.surveys[0].is_wide
        models = set[str]().union(*(survey.models for survey in table.surveys))
        self._people = set(self._ids) - models
        self._is_person = np.array([id_ in self._people for id_ in self._ids], np.bool_)
        # The labelers whose blanks are evidence: the people, since a model answers every row.
        self._consulted = self._people or set(self._ids)

    def marks(self, question: str) -> list[str]:
        """Find the texts, such as NA, that are missing values here and not classes."""
        texts = {text for one in self._table.surveys for text in one.marks.get(question, ())}
        named = {fold(text) for text in [*self._options.missing, *self._options.map]}
        unnamed = sorted(text for text in texts if fold(text) not in named)
        return [text for text in unnamed if self._means_missing(question, text)]

    def _means_missing(self, question: str, text: str) -> bool:
        cells = Blank(question, [text], or_empty=False)
        if text in WRITTEN_BY_PROGRAMS:
            cells = cells._replace(left_out=self._unanswered([cells._replace(or_empty=True)]))
            return not self._blanks_coincide(cells, self._with_blanks(cells))
        uses, given = self._table.by_labeler(cells)
        empty, answered = int(uses[REVIEWER]), int(given[REVIEWER] - uses[REVIEWER])
        ask_about_word(text, empty, answered, uses[:REVIEWER], self._options)
        is_many = (uses >= np.maximum(MANY * given, _FEWEST_BLANKS))[:REVIEWER]
        return bool(answered and not empty and (is_many & self._is_person).any())

    def unreached(self, marks: dict[str, list[str]]) -> list[RowRange]:
        """The long runs of rows that have no answer to any question."""
        blanks = [self._blank(id_, marks.get(id_, [])) for id_ in self._table.surveys[0].questions]
        runs = self._unanswered(blanks)
        gaps = [(end, start) for (_, end), (start, _) in pairwise(runs)]
        if breaks := [(start, end) for start, end in gaps if end - start <= LONGEST_BREAK]:
            reviewed, in_all = np.zeros(len(breaks), np.int64), 0
            for blank in blanks:
                empty, given = self._table.within(blank, [REVIEWER_ID], breaks)
                reviewed += given - empty
                empty, given = self._table.by_labeler(blank)
                in_all += int(given[REVIEWER] - empty[REVIEWER])
            ask_if_sorted(int(np.count_nonzero(reviewed == 0)), in_all)
        return runs

    def _unanswered(self, blanks: list[Blank]) -> list[RowRange]:
        return self._table.unanswered(blanks, {*self._consulted, REVIEWER_ID})

    def _blank(self, question: str, marks: list[str]) -> Blank:
        """In a long table, a line with a blank answer was written on purpose."""
        return Blank(question, [*marks, *self._options.missing], or_empty=self._is_wide)

    def _with_blanks(self, blank: Blank) -> set[str]:
        """Narrow the consulted labelers to those who have blanks, if several do."""
        some = self._consulted.intersection(compress(self._ids, self._table.by_labeler(blank)[0]))
        return some if len(some) > 1 else self._consulted

    def _blanks_coincide(self, blank: Blank, labelers: set[str]) -> bool:
        """Whether these labelers tend to be blank where the reviewer is.

        With no reviewer, it is whether they tend to be blank on the same rows as each other.
        """
        is_reviewed = self._table.by_labeler(blank)[1][REVIEWER]
        measure = measures.beside_reviewer if is_reviewed else measures.beside_each_other
        found = Coincidence(*self._table.total(measure, blank, labelers))
        fewest = min(_FEWEST_UNANIMOUS, max(self._table.rows // 10, 1))
        is_shared = found.unanimous_rows >= max(_LEAST_UNANIMOUS * found.empty_rows, fewest)
        usual = found.blanks_on_answered / max(found.cells_on_answered, 1)
        cells = found.cells_on_empty
        excess, deviation = found.blanks_on_empty - usual * cells, sqrt(cells * usual * (1 - usual))
        least = max(_LEAST_GAIN * (1 - usual) * cells, _LEAST_DEVIATIONS * deviation)
        return is_shared and excess > least

    def blanks(self, question: str, marks: list[str], unreached: list[RowRange]) -> Blanks:
        """Decide on one question."""
        table, everywhere = self._table, self._blank(question, marks)
        blank = everywhere._replace(left_out=unreached)
        sharing, unreviewed = self._sharing(blank), self._unreviewed(blank)
        # A labeler's empty list goes with the reviewer's blank as another blank would.
        texts = [*blank.texts, *self._labelers_empty_lists(question)]
        nothing = blank._replace(texts=texts, left_out=unreached + unreviewed)
        consulted = self._with_blanks(nothing)
        if is_optional := self._blanks_coincide(nothing, consulted):
            sharing = []
            ask_if_a_subset(table, nothing, consulted)
            ask_if_also_split(table, nothing, self._people)
            ask_if_also_a_spot_check(table, nothing, consulted)
        elif not self._is_wide:
            is_optional = self._has_empty_lines(question)
        unassigned = table.blank_runs(everywhere, self._people.difference(sharing))
        return Blanks(is_optional, marks, unreached, unreviewed, sharing, unassigned)

    def _labelers_empty_lists(self, question: str) -> list[str]:
        """The texts of the labelers' empty lists, unless the reviewer writes those too."""
        found = (one.empty_lists.get(question, ()) for one in self._table.surveys)
        if not (texts := sorted(set[str]().union(*found))):
            return []
        uses, _ = self._table.by_labeler(Blank(question, texts, or_empty=False))
        return [] if uses[REVIEWER] else texts

    def _unreviewed(self, blank: Blank) -> list[RowRange]:
        """The reviewer's long runs of blanks in which the labelers answer much as elsewhere."""
        if not (runs := self._table.blank_runs(blank, [REVIEWER_ID]).get(REVIEWER_ID)):
            return []
        is_consulted = [id_ in self._consulted for id_ in [*self._ids, REVIEWER_ID]]
        all_blanks, all_cells = (one[is_consulted].sum() for one in self._table.by_labeler(blank))
        blanks, cells = self._table.within(blank, self._consulted, runs)
        usual = (all_blanks - blanks.sum()) / max(all_cells - cells.sum(), 1)
        return list(compress(runs, blanks < cells * (usual + 1) / 2))

    def _has_empty_lines(self, question: str) -> bool:
        empty, _ = self._table.by_labeler(Blank(question, [], or_empty=True))
        has_reviewer = any(survey.has_reviewer for survey in self._table.surveys)
        return bool(empty[REVIEWER] if has_reviewer else empty.any())

    def _sharing(self, blank: Blank) -> list[str]:
        """The people who have so many blanks that the work was evidently split."""
        blanks, given = (one[:REVIEWER] for one in self._table.by_labeler(blank))
        many = self._is_person & (blanks >= np.maximum(MANY * given, _FEWEST_BLANKS))
        sharing = many if np.count_nonzero(many) > 1 else many & (blanks >= _MOST * given)
        return list(compress(self._ids, sharing))
