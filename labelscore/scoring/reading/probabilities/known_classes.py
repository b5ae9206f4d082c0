"""A question's classes as one block shows them, before anything is counted."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import FIRST_VALUE, Answers
from labelscore.labels.decoration import find_class
from labelscore.labels.missing_values import is_missing_value
from labelscore.labels.names import OTHER_BOOLEAN_SPELLING, fold
from labelscore.models.header import Question
from labelscore.models.options import Options
from labelscore.scoring.classes import CodeOrText
from labelscore.scoring.kinds.ratings import parse_rating
from labelscore.scoring.kinds.single_answer import SingleAnswerTarget
from labelscore.scoring.positive import positive_class, yes_for
from labelscore.scoring.reading.record import Reading

# In place of a class's index: the answer is blank, or none of the classes.
UNKNOWN = -1


class KnownClass(NamedTuple):
    """A class under `--map`, with a way to write it that the map turns into it."""

    id: str
    name: str
    written: str


class KnownClasses:
    """The declared classes of a question with single answers, and those among some `answers`."""

    def __init__(self, question: Question, answers: Iterable[str], options: Options) -> None:
        self._vocabulary = SingleAnswerTarget(question, options, Reading()).vocabulary
        self._options = options
        self._shown = {option.id: option.name or option.id for option in question.options}
        if question.type == "true_false":
            self._shown = {"false": "false", "true": "true"}
        found = {
            fold(text): text.strip()
            for text in sorted(answers, reverse=True)
            if not (is_missing_value(text, options) or self._vocabulary.declares(text))
        }
        self._shown |= {text: text for text in found.values()}
        self.classes: list[KnownClass] = []
        self._indexes: dict[CodeOrText, int] = {}
        for text in self.in_order:
            self.add(text)

    @property
    def names(self) -> list[str]:
        """The name of each class."""
        return [one.name for one in self.classes]

    @property
    def are_numbers(self) -> bool:
        """Whether each class is written as a number."""
        return all(parse_rating(name) is not None for name in self._shown.values())

    @property
    def in_order(self) -> list[str]:
        """The classes before any is renamed or ignored, sorted as scikit-learn's `classes_` are."""
        if self.are_numbers:
            return sorted(self._shown, key=lambda id_: parse_rating(self._shown[id_]) or 0)
        return sorted(self._shown, key=self._shown.__getitem__)

    @property
    def shown_in_order(self) -> list[str]:
        """The same classes, by their names."""
        return [self._shown[id_] for id_ in self.in_order]

    def add(self, text: str) -> None:
        """Add the class that this text stands for, unless it is known or ignored."""
        class_ = self._vocabulary.read(text)
        if self._index(text) is not None or self._vocabulary.ignores(class_):
            return
        self._indexes[_key(class_)] = len(self.classes)
        if isinstance(class_, str):
            self.classes.append(KnownClass(class_, class_, text))
        else:
            ids, names = self._vocabulary.ids, self._vocabulary.names
            self.classes.append(KnownClass(ids[class_ - 1], names[class_ - 1], text))

    def add_second(self, named: str | None) -> None:
        """Beside a lone class, add its opposite or the `named` one. A few rows may lack either."""
        if len(self._shown) != 1:
            return
        [lone] = self._shown
        noes = (no for no in ("0", "false", "no") if yes_for(no) == fold(lone))
        if (other := yes_for(lone) or next(noes, named)) and self._index(other) is None:
            # Its letter case decides where it is sorted.
            other = other if other == named or lone.islower() else other.capitalize()
            self._shown[other] = other
            self.add(other)

    def positive(self, named: str | None) -> int | None:
        """The index of the class that is `named`, or else of the evidently positive one."""
        return positive_class([one.id for one in self.classes], named, self.names)

    def find(self, answer: str) -> int | None:
        """The index of the class that an answer stands for, perhaps inside some decoration."""
        index = self._index(answer)
        if index is None and self._options.cleans_answers:
            return find_class(answer, self._index)
        return index

    def of_answers(self, answers: Answers) -> Ints:
        """The index of each answer's class, or `UNKNOWN`."""
        used = answers.with_used_values()
        found = (UNKNOWN if (index := self.find(text)) is None else index for text in used.values)
        return ints([*[UNKNOWN] * FIRST_VALUE, *found])[used.codes]

    def pair_in(self, given: Ints, positive: int | None) -> list[int]:
        """The two classes between which a labeler decides, or none if these answers show no two.

        The reviewer may have more, as where one row is marked `unsure`.
        """
        if len(self.classes) == 2:
            return [0, 1]
        pair = np.bincount(given[given != UNKNOWN]).nonzero()[0].tolist()
        if len(pair) == 1:
            yes = yes_for(self.names[pair[0]])
            other = self._index(yes) if yes else positive
            pair += [] if other is None or other in pair else [other]
        return pair if len(pair) == 2 else []

    def _index(self, text: str) -> int | None:
        for spelling in (text, OTHER_BOOLEAN_SPELLING.get(fold(text))):
            # An answer that fits two options is refused when it is counted.
            with suppress(InputError):
                if spelling and (key := _key(self._vocabulary.read(spelling))) in self._indexes:
                    return self._indexes[key]
        return None


def _key(class_: CodeOrText) -> CodeOrText:
    return fold(class_) if isinstance(class_, str) else class_
