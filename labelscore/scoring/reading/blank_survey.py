"""Measuring the blanks of a table that may be in pieces, of which only one is held at a time.

Each piece first decides on its blanks as if it were the whole table, and its survey keeps what
was measured for that. The whole table mostly needs the same figures. A piece is loaded again
only for those that it lacks.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec import Struct, json
from msgspec.structs import replace

from labelscore.labels.answer_sets import EMPTY_LIST
from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block, Content
from labelscore.labels.decoration import listed_answers
from labelscore.labels.names import fold
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.scoring.reading import blank_measures as measures
from labelscore.scoring.reading.blank_measures import Blank, Figures
from labelscore.scoring.reading.blank_patterns import (
    REVIEWER_ID,
    Grid,
    may_have_blanks,
    may_mean_missing,
)
from labelscore.scoring.reading.blank_runs import Runs, join_runs, long_runs
from labelscore.scoring.reading.record import Blanks, RowRange, ranges_within

# A function of `blank_measures`.
Measure = Callable[..., Figures]


class BlankSurvey(Struct):
    """What is known of one block's blanks without its labels."""

    rows: int
    labelers: list[str]
    models: set[str]
    has_reviewer: bool
    is_wide: bool
    # The questions that it has answers to, and those of them that may have blanks.
    questions: list[str]
    doubtful: list[str]
    # By question, its texts that may stand for a blank, such as NA, and its empty lists.
    marks: dict[str, list[str]]
    empty_lists: dict[str, list[str]]
    # The texts that the options say are blanks.
    missing: list[str]
    # Whether every labeler answered every question on every row.
    is_complete: bool
    # By the measure's name and arguments.
    measured: dict[str, Figures] = {}

    def fitted(self, blanks: Blanks, question: str, first: int) -> Blanks:
        """What a table's decision comes to for this piece, which starts at the row `first`."""
        marks, sharing = self.texts_among(blanks.marks, question), _among(self, {*blanks.sharing})
        return replace(blanks.within(first, self.rows), marks=marks, sharing=sharing)

    def texts_among(self, texts: Sequence[str], question: str) -> list[str]:
        """Leave out the texts that no cell of this block has."""
        own = [*self.marks.get(question, ()), *self.empty_lists.get(question, ()), *self.missing]
        known = set(map(fold, own))
        return [text for text in texts if fold(text) in known]


def survey_blanks(
    block: Block, questions: Collection[str], models: Collection[str], options: Options
) -> BlankSurvey:
    """Start the survey of a block. Nothing is measured until it is needed."""
    answers = {id_: block.answers[id_] for id_ in questions if id_ in block.answers}
    doubtful = [id_ for id_, own in answers.items() if may_have_blanks(own, options)]
    empty_lists = {id_: texts for id_, own in answers.items() if (texts := _empty_lists(own))}
    has_reviewer = bool((block.version_labeler == REVIEWER).any())
    cells = int(block.rows.sum()) * (len(block.labelers) + has_reviewer)
    is_full = (len(own.codes) == cells and own.codes.min() > NOT_GIVEN for own in answers.values())
    return BlankSurvey(
        rows=int(block.rows.sum()),
        labelers=list(block.labelers),
        models=set(models),
        has_reviewer=has_reviewer,
        is_wide=block.table == "wide",
        questions=list(answers),
        doubtful=doubtful,
        marks={id_: _marks(answers[id_]) for id_ in doubtful},
        empty_lists=empty_lists,
        missing=options.missing,
        is_complete=not (doubtful or empty_lists) and all(is_full),
    )


def _marks(answers: Answers) -> list[str]:
    return sorted({value.strip() for value in answers.values if may_mean_missing(value)})


def _empty_lists(answers: Answers) -> list[str]:
    texts = (one for one in answers.values if one == EMPTY_LIST or "[]" in one)
    return [text for text in texts if text == EMPTY_LIST or listed_answers(text) == []]


class _Piece(NamedTuple):
    number: int
    first: int
    survey: BlankSurvey


class TableBlanks:
    """Measures a whole table. `load` gives the block that each survey is of."""

    def __init__(self, surveys: Sequence[BlankSurvey], load: Callable[[int], Block]) -> None:
        firsts = [0, *accumulate(survey.rows for survey in surveys)]
        self._pieces = [_Piece(at, firsts[at], survey) for at, survey in enumerate(surveys)]
        self._grid = lru_cache(1)(lambda index: Grid(load(index)))
        self.surveys, self.rows = surveys, firsts[-1]
        self.labelers = list(dict.fromkeys(id_ for survey in surveys for id_ in survey.labelers))

    def total(self, measure: Measure, blank: Blank, labelers: Collection[str]) -> list[int]:
        """Add up a measure that gives a few numbers about some labelers."""
        figures = [self._measure(one, measure, blank, labelers)[0] for one in self._pieces]
        return [sum(column) for column in zip(*(own.tolist() for own in figures), strict=True)]

    def by_labeler(self, blank: Blank, measure: Measure = measures.by_labeler) -> tuple[Ints, Ints]:
        """Each labeler's blanks and cells, in the order of `labelers`, and last the reviewer's."""
        codes = {id_: code for code, id_ in enumerate([*self.labelers, REVIEWER_ID])}
        sums = np.zeros((2, len(codes)), np.int64)
        for piece in self._pieces:
            own = ints(codes[id_] for id_ in [*piece.survey.labelers, REVIEWER_ID])
            sums[:, own] += self._measure(piece, measure, blank)
        return sums[0], sums[1]

    def within(
        self, blank: Blank, labelers: Collection[str], ranges: Sequence[RowRange]
    ) -> tuple[Ints, Ints]:
        """The blanks and the cells of some labelers in each of these ascending ranges of rows."""
        sums = np.zeros((2, len(ranges)), np.int64)
        ends = ints(end for _, end in ranges)
        for piece in self._pieces:
            if own := ranges_within(ranges, piece.first, piece.survey.rows):
                at = int(ends.searchsorted(piece.first, "right"))
                found = self._measure(piece, measures.within_ranges, blank, labelers, own)
                sums[:, at : at + len(own)] += found
        return sums[0], sums[1]

    def unanswered(self, blanks: Sequence[Blank], labelers: Collection[str]) -> list[RowRange]:
        """The long runs of rows on which none of these labelers answered any of the questions."""
        found = (
            (piece.first, Runs(*self._measure(piece, measures.unanswered_runs, blanks, labelers)))
            for piece in self._pieces
            if not (piece.survey.is_complete and _among(piece.survey, labelers))
        )
        return long_runs(join_runs(list(found)), self.rows)

    def blank_runs(self, blank: Blank, labelers: Collection[str]) -> dict[str, list[RowRange]]:
        """The long runs of blanks of each of these labelers who has any."""
        found: dict[str, list[tuple[int, Runs]]] = {}
        for piece in self._pieces:
            if (ids := _among(piece.survey, labelers)) and not piece.survey.is_complete:
                columns = iter(self._measure(piece, measures.blank_runs, blank, labelers))
                for id_, *own in zip(ids, columns, columns, columns, strict=True):
                    found.setdefault(id_, []).append((piece.first, Runs(*own)))
        runs = {id_: long_runs(join_runs(own), self.rows) for id_, own in found.items()}
        return {id_: own for id_, own in runs.items() if own}

    def _measure(
        self,
        piece: _Piece,
        measure: Measure,
        blank: Blank | Sequence[Blank],
        labelers: Collection[str] | None = None,
        *more: object,
    ) -> Figures:
        """Measure one piece, under the arguments as it would have chosen them for itself."""
        survey = piece.survey
        own = (
            next(_fitted([blank], piece)) if isinstance(blank, Blank) else [*_fitted(blank, piece)]
        )
        arguments = [own, *([] if labelers is None else [_among(survey, labelers)]), *more]
        if survey.is_complete and measure in _SAME_ON_EVERY_COMPLETE_ROW:
            assert isinstance(own, Blank)
            if not own.left_out:
                return [one * survey.rows for one in measure(_one_row(survey), *arguments)]
        key = json.encode([measure.__name__, *arguments]).decode()
        if key not in survey.measured:
            survey.measured[key] = measure(self._grid(piece.number), *arguments)
        return survey.measured[key]


# Where every row is answered by all, one row shows what these give, and the piece is not loaded.
_SAME_ON_EVERY_COMPLETE_ROW = (
    measures.by_labeler,
    measures.by_labeler_where_answered,
    measures.beside_reviewer,
    measures.beside_each_other,
    measures.answers_on_empty_rows,
    measures.complete_rows,
)


def _fitted(blanks: Sequence[Blank], piece: _Piece) -> Iterator[Blank]:
    for blank in blanks:
        left_out = ranges_within(blank.left_out, piece.first, piece.survey.rows)
        texts = piece.survey.texts_among(blank.texts, blank.question)
        yield blank._replace(texts=texts, left_out=left_out)


def _among(survey: BlankSurvey, labelers: Collection[str]) -> list[str]:
    """Those of the labelers that a piece has, in its own order."""
    own = [*survey.labelers, *[REVIEWER_ID] * survey.has_reviewer]
    return [id_ for id_ in own if id_ in labelers]


def _one_row(survey: BlankSurvey) -> Grid:
    owners = ints([*range(len(survey.labelers)), *[REVIEWER] * survey.has_reviewer])
    answers = Answers(["an answer"], np.full(len(owners), FIRST_VALUE))
    return Grid(
        Block(
            documents=[""],
            names=[""],
            rows=ints([1]),
            contents=[Content()],
            labelers={id_: id_ for id_ in survey.labelers},
            version_document=np.zeros_like(owners),
            version_labeler=owners,
            answers=dict.fromkeys(survey.questions, answers),
            spans={},
            warnings=Warnings(),
        )
    )
