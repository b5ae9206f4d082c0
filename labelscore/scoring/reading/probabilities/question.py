"""Rewriting one question's probabilities as answers with confidences, a labeler at a time."""

import re
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Floats, Ints, Mask
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Answers, Block
from labelscore.labels.names import fold
from labelscore.labels.probabilities import (
    DEFAULT_THRESHOLD,
    Place,
    are_probabilities,
    has_fractions,
    place_in,
    split_name,
)
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Question
from labelscore.models.options import Options
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.own_options import Rewriter
from labelscore.scoring.reading.probabilities import evidence, points
from labelscore.scoring.reading.probabilities.known_classes import UNKNOWN, KnownClasses

# The classes of a probability, until a review names them.
_BARE = ["0", "1"]
_NEGATION = re.compile(r"no[nt]?[\W_](.+)|no|neg|negative", re.IGNORECASE)


class Sample(NamedTuple):
    """Some answers, with the number that each of their codes stands for."""

    answers: Answers
    numbers: Floats


class Labeler(NamedTuple):
    """A labeler, with the places of their answers to one question in a block."""

    id: str
    name: str
    cells: Ints
    # The project's options, under those that came with the labeler's predictions.
    options: Options
    rewriter: Rewriter
    # The name of the column that held the answers, or else the labeler's.
    column: str
    # Answers from all over the labeler's file, where the block may have only a part of them.
    sample: Sample | None
    is_joined: bool


class QuestionReader:
    """Reads one question of a block. `read` each of its `candidates`, and then `finish`."""

    def __init__(
        self,
        block: Block,
        question: Question,
        options: Options,
        warnings: Warnings,
        with_scores: list[int],
    ) -> None:
        """`with_scores` are the codes of labelers who are known to give scores elsewhere."""
        self._block, self._question, self._options = block, question, options
        self._warnings = warnings
        self._answers = answers = block.answers[question.id]
        self._numbers = evidence.numbers_by_code(answers.values)
        # The codes of the labelers who have a confidence, or an answer that may be a score.
        self.candidates: list[int] = []
        may_be_score = evidence.may_be_scores(self._numbers)
        if answers.confidence is None and not may_be_score.any() and not with_scores:
            return
        owner = block.version_labeler.repeat(block.version_rows)
        is_scored, by_reviewer = may_be_score[answers.codes], owner == REVIEWER
        is_scored |= np.isin(owner, with_scores)
        elsewhere = _reviewed_in_sample(block, question)
        self._has_reviewer = bool(by_reviewer.any() or elsewhere)
        # With no reviewer, the labelers who give no scores show what the classes are.
        shows_classes = by_reviewer if self._has_reviewer else ~np.isin(owner, owner[is_scored])
        texts = answers.take(shows_classes).with_used_values().values
        # A piece of a sorted table may hold only one of the classes.
        self._class_texts = [one for one in dict.fromkeys(texts + elsewhere) if not place_in(one)]
        numbers = evidence.numbers_by_code(self._class_texts)
        # Fractions are a scale, and so are whole numbers of which the options leave more than two.
        self._is_a_scale = has_fractions(numbers) or (
            len({*numbers[~np.isnan(numbers)]}) > 2
            and len(KnownClasses(question, self._class_texts, options).classes) > 2
        )
        if self._is_a_scale:
            is_scored[:] = False
        if answers.confidence is not None:
            is_scored |= ~np.isnan(answers.confidence)
        self.candidates = np.bincount(owner[is_scored & ~by_reviewer]).nonzero()[0].tolist()

    def read(self, labeler: Labeler) -> str | None:
        """Rewrite a labeler's answers. Gives the positive class, if they have its probability."""
        is_bare = self._is_bare_probability(labeler)
        known = KnownClasses(self._question, _BARE if is_bare else self._class_texts, self._options)
        known.add_second(labeler.options.positive)
        own = self._answers.take(labeler.cells)
        # A source that declares its questions also says what is an answer and what a confidence.
        may_decide = bool(self._block.table or labeler.is_joined)
        may_decide &= labeler.options.probabilities is not False
        if may_decide and (is_bare or self._has_scores(labeler, own, known)):
            return self._read_scores(labeler, own, known)
        if own.confidence is None or not are_probabilities(own.confidence):
            return None
        own = own.with_used_values()
        if place := next(filter(None, map(place_in, own.values)), None):
            own = self._name_columns(labeler, own, known, place)
        for answer in own.values if len(known.classes) == 1 and len(own.values) <= 2 else ():
            known.add(answer)
        if len(known.classes) < 2 or (place and place.width > 2):
            return None
        return self._read_confidences(labeler, own, known, may_decide=may_decide)

    def finish(self) -> Answers:
        """The question's answers, without the numbers that no cell holds any longer."""
        return self._answers.with_used_values() if self._is_changed else self._answers

    @property
    def _is_changed(self) -> bool:
        return self._answers is not self._block.answers[self._question.id]

    def _is_bare_probability(self, labeler: Labeler) -> bool:
        """Whether a table's only labels are a column such as `y_prob`, so no class is known."""
        if self._class_texts or self._question.options or len(self._block.labelers) > 1:
            return False
        is_named = self._block.table and split_name(labeler.column).says_probability
        return bool(is_named) and not labeler.options.as_classes and has_fractions(self._numbers)

    def _has_scores(self, labeler: Labeler, own: Answers, known: KnownClasses) -> bool:
        """Whether the labeler gives numbers that are meant as a judgment between the classes."""
        has_other_side = self._has_reviewer or labeler.is_joined or not known.are_numbers
        if self._is_a_scale or labeler.options.as_classes or not (known.classes and has_other_side):
            return False
        shown, numbers = labeler.sample or (own, self._numbers)
        given = numbers[shown.codes[shown.codes >= FIRST_VALUE]]
        # Against many classes, other numbers may well be their ids.
        is_meant = len(known.classes) == 2 or (are_probabilities(given) and not known.are_numbers)
        return is_meant and evidence.are_scores(given)

    def _read_scores(self, labeler: Labeler, own: Answers, known: KnownClasses) -> str:
        """Take each number for the probability of one of two classes."""
        numbers, options, names = self._numbers[own.codes], labeler.options, known.names
        if not are_probabilities(numbers):
            raise points.not_probabilities(numbers, names, may_be_ratings=known.are_numbers)
        if len(names) != 2:
            raise points.not_two_classes(names)
        named, positive = _named_class(labeler.column, known), known.positive(options.positive)
        if options.positive is None and "2" in map(fold, names):
            # Of the classes 1 and 2, scikit-learn's second column is not that of 1.
            positive = None
        if (of := positive if named is None else named) is None:
            raise points.which_class("its numbers are probabilities of one class", names, options)
        positive = of if positive is None else positive
        threshold = DEFAULT_THRESHOLD if options.threshold is None else options.threshold
        self._say(points.probabilities(names[of], names[positive], threshold), labeler)
        both = (numbers, 1 - numbers) if of == positive else (1 - numbers, numbers)
        self._decide(labeler, known, positive, *both, threshold)
        return known.classes[positive].id

    def _read_confidences(
        self, labeler: Labeler, own: Answers, known: KnownClasses, *, may_decide: bool
    ) -> str | None:
        """Settle what the numbers beside answers of two classes are, and apply any threshold."""
        options, names, given = labeler.options, known.names, known.of_answers(own)
        positive, (confidence, complement) = known.positive(options.positive), own.both_sides()
        shown = labeler.sample.answers if labeler.sample else own
        is_one_column = own.complement is None or np.isnan(own.complement).all()
        low = None
        if may_decide and is_one_column and shown.confidence is not None:
            answers = known.of_answers(shown)
            if pair := known.pair_in(answers, positive):
                low = evidence.low_class(answers, shown.confidence, pair, positive, len(names))
        if low is not None:
            [high] = set(pair) - {low}
            confidence, complement = _swapped(given == low, confidence, complement)
            self._write(labeler.cells, replace(own, confidence=confidence, complement=complement))
            self._say(points.beside_answers(names[high], names[low]), labeler)
            positive = high if positive is None else positive
        # The rest of a confidence may belong to a third class, also one that is merged or ignored.
        if len(names) > 2 or (low is None and is_one_column and len(known.in_order) > 2):
            return None
        if options.threshold is not None:
            if positive is None:
                raise points.which_class(
                    "--threshold is a probability of one class", names, options
                )
            for_it, against = _swapped(given != positive, confidence, complement)
            for_it[given == UNKNOWN] = np.nan
            self._decide(labeler, known, positive, for_it, against, options.threshold)
            self._say(points.decided_again(names[positive], options.threshold), labeler)
        return None if positive is None else known.classes[positive].id

    def _decide(
        self,
        labeler: Labeler,
        known: KnownClasses,
        positive: int,
        for_it: Floats,
        against: Floats,
        threshold: float,
    ) -> None:
        """Give the positive class wherever its probability reaches the threshold."""
        is_known = ~np.isnan(for_it)
        is_negative = for_it[is_known] < threshold
        confidence, complement = _swapped(is_negative, for_it[is_known], against[is_known])
        values = [known.classes[index].written for index in (positive, 1 - positive)]
        decided = Answers(values, FIRST_VALUE + is_negative, None, confidence, complement)
        self._write(labeler.cells[is_known], decided)

    def _name_columns(
        self, labeler: Labeler, own: Answers, known: KnownClasses, place: Place
    ) -> Answers:
        """Turn the likeliest of some columns that name no class into a class."""
        numbers = [str(column) for column in range(place.width)]
        columns = [(place_in(value) or place).column for value in own.values]
        is_by_number = (
            not known.in_order
            or labeler.options.probabilities is False
            or all(map(labeler.rewriter.renames, numbers))
            or (place.is_numbered and all(fold(name) in numbers for name in known.shown_in_order))
        )
        if is_by_number:
            own = labeler.rewriter.rewrite_all(replace(own, values=[numbers[at] for at in columns]))
        else:
            if len(known.in_order) != place.width:
                raise points.other_width(place.width, known.shown_in_order)
            classes = known.in_order
            own = replace(own, values=[classes[at] for at in columns])
            self._check_order(labeler, own, known)
            self._say(points.sorted_columns(known.shown_in_order), labeler)
        self._write(labeler.cells, own)
        return own

    def _check_order(self, labeler: Labeler, own: Answers, known: KnownClasses) -> None:
        """Ask, where the reviewer's answers clearly show another order than the sorted one."""
        if known.are_numbers or len(known.classes) != len(known.in_order) or not self._has_reviewer:
            return
        rows = BlockLayout(self._block).rows
        given = np.full(len(self._answers.codes), UNKNOWN)
        given[labeler.cells] = known.of_answers(own)
        given = rows.predicted.take(given)
        truth = known.of_answers(self._answers.take(rows.truth.indexes[given != UNKNOWN]))
        given, truth = given[given != UNKNOWN][truth != UNKNOWN], truth[truth != UNKNOWN]
        if order := evidence.better_order(given, truth, len(known.classes)):
            raise points.other_order(known.shown_in_order, order, labeler.options)

    def _say(self, decision: Decision, labeler: Labeler) -> None:
        self._warnings.decide(decision, examples=[labeler.name], apart=True)

    def _write(self, cells: Ints, new: Answers) -> None:
        """Put new answers into some cells. The block's own arrays are left as they are."""
        if not self._is_changed:
            old = self._answers
            confidence, complement = (
                np.full(len(old.codes), np.nan) if column is None else column.copy()
                for column in (old.confidence, old.complement)
            )
            codes = old.codes.astype(np.int32)
            self._answers = Answers([*old.values], codes, old.fault, confidence, complement)
        answers, codes = self._answers, new.codes.astype(np.int32)
        assert answers.confidence is not None
        assert answers.complement is not None
        answers.codes[cells] = codes + (codes >= FIRST_VALUE) * len(answers.values)
        answers.values += new.values
        answers.confidence[cells], answers.complement[cells] = new.both_sides()


def _reviewed_in_sample(block: Block, question: Question) -> list[str]:
    """The answers that the reviewer gave elsewhere in the table of which the block is a piece."""
    if not (block.piece and (sample := block.piece.sample) and question.id in sample.answers):
        return []
    by_reviewer = (sample.version_labeler == REVIEWER).repeat(sample.version_rows)
    return sample.answers[question.id].take(by_reviewer).with_used_values().values


def _named_class(column: str, known: KnownClasses) -> int | None:
    """Find which of two classes a column is named for, as in `p_spam` or `p_not_spam`."""
    name = split_name(column)
    # Any other number may count folds, or be pandas' name for a column that has none.
    if name.class_.isdigit() and not name.says_probability:
        return None
    if (found := known.find(name.class_)) is not None:
        return found
    if not (negation := _NEGATION.fullmatch(name.class_)):
        return None
    other = known.find(negation[1]) if negation[1] else known.positive(None)
    return None if other is None else 1 - other


def _swapped(where: Mask, one: Floats, other: Floats) -> tuple[Floats, Floats]:
    return np.where(where, other, one), np.where(where, one, other)
