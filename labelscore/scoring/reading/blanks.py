"""What the blanks in a table mean. docs/metrics.md has the rules."""

from collections import Counter
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.answer_sets import EMPTY_LIST
from labelscore.labels.arrays import Ints, Mask, look_up
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Answers, Block
from labelscore.labels.decoration import listed_answers
from labelscore.labels.missing_values import TYPED_BY_PEOPLE, WRITTEN_BY_PROGRAMS
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.scoring.reading.blank_patterns import Grid, Pattern, long_runs
from labelscore.scoring.reading.record import Blanks, Run


def _decision(code: str, message: str, undo: str = "empty") -> Decision:
    return Decision(code, message, undo={"blank": undo}, confirm={"blank": "auto"})


MARKS = _decision("blank_marks", "Read as a blank: {examples}.")
UNREACHED = _decision(
    "blank_unreached", "A long run of rows that everyone left blank is not counted. Rows: {count}."
)
UNREVIEWED = _decision(
    "blank_unreviewed", "Blanks of the reviewer are unreviewed rows, and not counted: {count}."
)
UNASSIGNED = _decision(
    "blank_unassigned",
    "Blanks of {examples} are rows that they were not assigned, and not counted: {count}.",
)
NO_ANSWER = _decision(
    "blank_no_answer", "Blanks of {examples} are no answer, and so wrong: {count}.", undo="skip"
)
OPTIONAL = _decision(
    "blank_optional",
    "The same rows tend to be blank on all sides, so the empty answer is a class in {examples}.",
    undo="skip",
)
AS_EMPTY = Choice("A blank is the empty answer", {"blank": "empty"})
AS_SKIPPED = Choice("A blank was not reviewed or not assigned", {"blank": "skip"})

# People share the work if several leave this much blank. One alone has to leave far more.
_MANY, _MOST = 0.15, 0.5
_FEWEST_BLANKS = 2
# Labelers miss an empty answer about twice as often as a class. This much more is suspect.
_MISSED_MORE = 0.2
# Work that stopped leaves one run of blank rows. So many in a row have another cause.
_BROKEN_RUNS = 3
# A pattern that is asked about has to show in this many rows.
_TELLING_ROWS = 20


def decide_blanks(
    block: Block, questions: Collection[str], models: Collection[str], options: Options
) -> dict[str, Blanks]:
    """What the blanks mean in each of these questions of a table."""
    decided = dict.fromkeys(questions, Blanks())
    doubtful = [id_ for id_ in questions if _may_have_blanks(block.answers.get(id_), options)]
    if doubtful:
        table = _Table(block, models, options)
        marks = {id_: table.marks(block.answers[id_]) for id_ in doubtful}
        unreached = table.unreached({id_: marks.get(id_, []) for id_ in questions})
        decided |= {id_: table.blanks(block.answers[id_], marks[id_], unreached) for id_ in marks}
    return decided


def apply_blanks(
    block: Block, decided: dict[str, Blanks], options: Options, warnings: Warnings
) -> Block:
    """The block with each blank as the empty answer, or as not given."""
    grid, answers = Grid(block), dict(block.answers)
    for id_, blanks in decided.items():
        if id_ in answers and _may_have_blanks(answers[id_], options):
            answers[id_] = _applied(block, grid, id_, blanks, options, warnings)
    return replace(block, answers=answers)


def _may_have_blanks(answers: Answers | None, options: Options) -> bool:
    if answers is None or not len(answers.codes):
        return False
    if options.missing or answers.codes.min() == EMPTY:
        return True
    return any(map(_may_be_a_mark, answers.values))


def _may_be_a_mark(value: str) -> bool:
    return value.strip() in WRITTEN_BY_PROGRAMS or value.strip().lower() in TYPED_BY_PEOPLE


def _cells_with(answers: Answers, texts: Collection[str], *, or_empty: bool = False) -> Mask:
    folded = set(map(fold, texts))
    if not folded:
        return answers.codes == EMPTY if or_empty else np.zeros(len(answers.codes), np.bool_)
    table = np.array([or_empty, False, *(fold(value) in folded for value in answers.values)])
    return look_up(table.view(np.int8), answers.codes).view(np.bool_)


class _Table:
    """Decides on the blanks of one table."""

    def __init__(self, block: Block, models: Collection[str], options: Options) -> None:
        self._block, self._options, self._grid = block, options, Grid(block)
        self._ids = np.array(list(block.labelers), object)
        self._people = np.array([id_ not in models for id_ in block.labelers], np.bool_)
        # A model answers whatever it is given, so people show better what a blank means.
        self._witnesses = self._people if self._people.any() else ~self._people

    def marks(self, answers: Answers) -> list[str]:
        """The texts that stand for a blank, since the two sides do not use them as a class."""
        texts = {value.strip() for value in answers.values if _may_be_a_mark(value)}
        named = {fold(text) for text in [*self._options.missing, *self._options.map]}
        return sorted(t for t in texts if fold(t) not in named and self._is_a_mark(answers, t))

    def _is_a_mark(self, answers: Answers, text: str) -> bool:
        cells = _cells_with(answers, [text])
        if text in WRITTEN_BY_PROGRAMS:
            unreached = self._grid.within(self._long_runs(~cells & (answers.codes >= FIRST_VALUE)))
            pattern = Pattern(self._grid, answers.codes, cells, ~unreached)
            return not pattern.goes_together(self._with_blanks(pattern))
        pattern = Pattern(self._grid, answers.codes, cells, True)
        empty, answered = map(np.count_nonzero, pattern.reviewer_rows)
        uses = self._grid.by_labeler(cells)
        # A weak model may well never say "None", but hardly anyone has a class "?" to themselves.
        fewest = max(_TELLING_ROWS, _MANY * (empty + answered)) if fold(text) == "none" else 5
        if empty >= fewest and len(uses) and not uses.any():
            raise InputError(
                f"The reviewer gave {quote(text)} in {empty:,} rows, and no labeler ever did.",
                [
                    Choice("Those are unreviewed", {"missing": [*self._options.missing, text]}),
                    Choice("It is a class", {"blank": "empty"}),
                ],
            )
        is_many = uses >= np.maximum(_MANY * self._grid.by_labeler(pattern.given), _FEWEST_BLANKS)
        return bool(answered and not empty and (is_many & self._people).any())

    def unreached(self, marks: dict[str, list[str]]) -> list[Run]:
        """The long runs of rows that have no answer to any question."""
        answered = np.zeros(len(self._grid.row), np.bool_)
        for id_ in marks.keys() & self._block.answers.keys():
            answers = self._block.answers[id_]
            answered |= (answers.codes != NOT_GIVEN) & ~self._is_blank(answers, marks[id_])
        runs = self._long_runs(answered)
        reviewed = self._grid.by_row(answered & (self._grid.labeler == REVIEWER)).cumsum()
        stretches = Counter(int(reviewed[first]) for first, _ in runs)
        if reviewed[-1] and max(stretches.values(), default=0) >= _BROKEN_RUNS:
            raise InputError(
                "The reviewer left a long run of rows blank, in which the labelers answered only "
                "here and there. Those rows were not reached, or the table is sorted by an "
                "optional answer.",
                [AS_SKIPPED, AS_EMPTY],
            )
        return runs

    def _long_runs(self, answered: Mask) -> list[Run]:
        grid = self._grid
        answers = grid.by_row(answered & (grid.of(self._witnesses) | (grid.labeler == REVIEWER)))
        return long_runs((answers == 0).nonzero()[0], grid.rows)

    def _is_blank(self, answers: Answers, marks: list[str]) -> Mask:
        """In a long table, a line with a blank answer was written on purpose."""
        is_wide = self._block.table == "wide"
        return _cells_with(answers, [*marks, *self._options.missing], or_empty=is_wide)

    def _with_blanks(self, pattern: Pattern) -> Mask:
        """The witnesses, less those who have no blank if several others do."""
        some = self._witnesses & (self._grid.by_labeler(pattern.blank) > 0)
        return some if np.count_nonzero(some) > 1 else self._witnesses

    def blanks(self, answers: Answers, marks: list[str], unreached: list[Run]) -> Blanks:
        """Decide on one question."""
        is_blank = self._is_blank(answers, marks)
        is_reached = ~self._grid.within(unreached) if unreached else True
        pattern = Pattern(self._grid, answers.codes, is_blank, is_reached)
        sharing = self._sharing(pattern)
        # A labeler's empty list goes with the reviewer's blank as another blank would.
        nothing = is_blank | self._labelers_empty_lists(answers)
        if unreviewed := self._unreviewed(pattern):
            is_reached = ~self._grid.within(unreached + unreviewed)
        pattern = Pattern(self._grid, answers.codes, nothing, is_reached)
        witnesses = self._with_blanks(pattern)
        is_optional = pattern.goes_together(witnesses)
        sharing &= not is_optional
        if is_optional:
            self._ask_if_a_subset(pattern, witnesses)
            self._ask_if_also_split(pattern)
            self._ask_if_also_a_spot_check(pattern, witnesses, answers.codes)
        elif self._block.table == "long":
            is_optional = self._has_empty_lines(answers)
        unassigned = self._unassigned(is_blank, self._people & ~sharing)
        shared_by = self._ids[sharing].tolist()
        return Blanks(is_optional, marks, unreached, unreviewed, shared_by, unassigned)

    def _labelers_empty_lists(self, answers: Answers) -> Mask:
        """Their empty lists, unless the reviewer also writes those and so means more by a blank."""
        texts = [one for one in answers.values if one == EMPTY_LIST or "[]" in one]
        cells = _cells_with(
            answers, [t for t in texts if t == EMPTY_LIST or listed_answers(t) == []]
        )
        return cells & (not cells[self._grid.labeler == REVIEWER].any())

    def _unreviewed(self, pattern: Pattern) -> list[Run]:
        """The reviewer's long runs of blanks in which the labelers answer much as elsewhere."""
        runs = long_runs(pattern.reviewer_rows[0].nonzero()[0], self._grid.rows)
        if not runs:
            return []
        blank, given = pattern.by_row(self._witnesses)
        inside = [(blank[first:last].sum(), given[first:last].sum()) for first, last in runs]
        blanks, cells = np.sum(inside, axis=0)
        usual = (blank.sum() - blanks) / max(given.sum() - cells, 1)
        return [run for run, (b, n) in zip(runs, inside, strict=True) if b < n * (usual + 1) / 2]

    def _has_empty_lines(self, answers: Answers) -> bool:
        is_reviewers = self._grid.labeler == REVIEWER
        codes = answers.codes[is_reviewers] if is_reviewers.any() else answers.codes
        return bool((codes == EMPTY).any())

    def _sharing(self, pattern: Pattern) -> Mask:
        """The people who have so many blanks that the work was evidently split."""
        blanks, given = map(self._grid.by_labeler, (pattern.blank, pattern.given))
        many = self._people & (blanks >= np.maximum(_MANY * given, _FEWEST_BLANKS))
        sharing: Mask = many if np.count_nonzero(many) > 1 else many & (blanks >= _MOST * given)
        return sharing

    def _unassigned(self, is_blank: Mask, people: Mask) -> dict[str, list[Run]]:
        """Each of these people's long runs of blanks."""
        grid = self._grid
        cells = (is_blank & grid.of(people)).nonzero()[0]
        labeler, row = grid.labeler[cells], grid.row[cells]
        ends = np.bincount(labeler, minlength=len(people)).cumsum()
        by_person = zip(self._ids, np.split(row[np.lexsort((row, labeler))], ends), strict=False)
        runs = {id_: long_runs(rows, grid.rows) for id_, rows in by_person if len(rows)}
        return {id_: own for id_, own in runs.items() if own}

    def _ask_if_a_subset(self, pattern: Pattern, witnesses: Mask) -> None:
        """People who never once differ on a blank may all have been given the same part."""
        (empty, answered), (blank, given) = pattern.reviewer_rows, pattern.by_row(witnesses)
        if blank[answered].any() or (blank < given)[empty].any():
            return
        others_blank, others_given = pattern.by_row(~witnesses)
        rows = np.count_nonzero(empty)
        if rows >= _TELLING_ROWS and np.mean((others_given > others_blank)[empty]) > 1 - _MANY:
            raise InputError(
                f"The reviewer and {quote_some(self._ids[witnesses])} left just the same {rows:,} "
                f"rows blank, and {quote_some(self._ids[~witnesses])} answered there.",
                [AS_SKIPPED, AS_EMPTY],
            )

    def _ask_if_also_a_spot_check(self, pattern: Pattern, witnesses: Mask, codes: Ints) -> None:
        """Labelers who miss the reviewer's blanks far more than any class may have gone unread."""
        grid, (empty, answered) = self._grid, pattern.reviewer_rows
        if np.count_nonzero(empty) < _TELLING_ROWS or not answered.any():
            return
        truth = np.zeros(grid.rows, codes.dtype)
        truth[grid.row[grid.labeler == REVIEWER]] = codes[grid.labeler == REVIEWER]
        own = pattern.given & grid.of(witnesses)
        errors = np.mean((codes != truth[grid.row])[own & answered[grid.row]])
        misses = np.mean(~pattern.blank[own & empty[grid.row]])
        if misses > _MISSED_MORE + 2 * errors:
            raise InputError(
                f"The labelers answered on {misses:.0%} of the reviewer's blanks, and tend to be "
                "blank on the rest. So some blanks may be the empty answer, and others unreviewed. "
                "To keep both meanings, remove the unreviewed rows.",
                [AS_SKIPPED, AS_EMPTY],
            )

    def _ask_if_also_split(self, pattern: Pattern) -> None:
        """In split work on an optional question, a blank cell may mean either."""
        answered = pattern.reviewer_rows[1]
        if np.count_nonzero(self._people) < 2 or np.count_nonzero(answered) < _TELLING_ROWS:
            return
        there = answered[self._grid.row]
        blanks, given = (
            self._grid.by_labeler(one & there) for one in (pattern.blank, pattern.given)
        )
        shares = (blanks / np.maximum(given, 1))[self._people]
        # Misses leave some rows that everybody answered, and split work leaves next to none.
        complete = np.count_nonzero(pattern.by_row(self._people)[0][answered] == 0)
        expected = np.prod(1 - shares) * np.count_nonzero(answered)
        if np.count_nonzero(shares >= _MANY) > 1 and complete < max(expected / 4, 1):
            raise InputError(
                "The labelers tend to be blank where the reviewer is, as on an optional question, "
                "and they also seem to have split the rows. To keep both meanings, give a long "
                "table, which has a line for each row that a labeler was assigned.",
                [AS_SKIPPED, AS_EMPTY],
            )


def _applied(
    block: Block, grid: Grid, id_: str, blanks: Blanks, options: Options, warnings: Warnings
) -> Answers:
    answers, names = block.answers[id_], np.array(list(block.labelers.values()), object)
    marked = _cells_with(answers, [*blanks.marks, *options.missing])
    is_blank = marked | (answers.codes == EMPTY) if block.table == "wide" else marked
    codes = np.where(marked, EMPTY, answers.codes)
    warnings.decide(MARKS, len(blanks.marks), examples=blanks.marks)

    def leave_out(cells: Mask) -> Mask:
        """Take the blanks among these cells for not given, unless they are so already."""
        left_out: Mask = cells & is_blank & (codes == EMPTY)
        codes[left_out] = NOT_GIVEN
        return left_out

    def say_whose(decision: Decision, cells: Mask) -> None:
        times = grid.by_labeler(cells)
        warnings.decide(decision, times.sum(), examples=names[times > 0])

    if blanks.unreached:
        rows = grid.by_row(leave_out(grid.within(blanks.unreached)))
        # All the questions share these rows.
        warnings.decide(UNREACHED, 0 if warnings.count(UNREACHED) else np.count_nonzero(rows))
    unassigned = grid.of(np.isin(list(block.labelers), blanks.sharing))
    for code, labeler in enumerate(block.labelers):
        if runs := blanks.unassigned.get(labeler):
            unassigned |= grid.within(runs) & (grid.labeler == code)
    say_whose(UNASSIGNED, leave_out(unassigned))
    if blanks.is_optional:
        if blanks.unreviewed:
            cells = grid.within(blanks.unreviewed) & (grid.labeler == REVIEWER)
            warnings.decide(UNREVIEWED, np.count_nonzero(leave_out(cells)))
        warnings.decide(OPTIONAL, (is_blank & (codes == EMPTY)).any(), examples=[id_])
    else:
        warnings.decide(UNREVIEWED, np.count_nonzero(leave_out(grid.labeler == REVIEWER)))
        unreviewed = grid.by_row((grid.labeler == REVIEWER) & (codes == NOT_GIVEN)) > 0
        say_whose(NO_ANSWER, (codes == EMPTY) & ~unreviewed[grid.row])
    return replace(answers, codes=codes)
