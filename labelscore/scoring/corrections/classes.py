"""Which label a correction's answer stands for, among those that a project knows."""

import re
from contextlib import suppress
from functools import cache

from labelscore.errors import InputError, quote, suggest
from labelscore.labels.answer_sets import (
    EMPTY_LIST,
    SEPARATOR,
    WRITTEN_SEPARATORS,
    join_answers,
    split_answers,
)
from labelscore.labels.block import EMPTY
from labelscore.labels.item_ids import loosely
from labelscore.labels.names import OTHER_BOOLEAN_SPELLING, Names, fold
from labelscore.scoring.classes import CodeOrText
from labelscore.scoring.counts import MatrixCounts
from labelscore.scoring.kinds.multi_answer import MultiAnswerTarget
from labelscore.scoring.kinds.ratings import parse_rating
from labelscore.scoring.targets import FoundClasses, Target

# A class's name is taken to hold no more separators than this.
_MOST_PARTS_IN_A_NAME = 8


class KnownLabels:
    """One target's classes: those that it declares, and those that anybody has used.

    A label is held as a block holds it, before `--map`, so it is renamed like any other.
    """

    def __init__(self, target: Target, counts: MatrixCounts) -> None:
        self._target = target
        self._found = FoundClasses(target, counts.found, counts.aliases)
        self._names = target.classes(counts.found)[1]
        if isinstance(target, MultiAnswerTarget):
            members = target.members(counts.found)
            ids, names = members.ids, members.names
        else:
            ids, names = target.classes(counts.found)
        self._class_names = dict(zip(ids, names, strict=True))
        self._classes = Names("class", ids[1:], names[1:])
        self._find = cache(self._find_class)

    def label(self, answer: str | list[str] | None) -> str:
        """Turn an answer into a label. For spans, that holds the class of each span at a place.

        Raises:
            InputError: It is no class, or not of the target's kind.
        """
        target = self._target
        given = [one for one in (answer if isinstance(answer, list) else [answer]) if one]
        if target.section == "multi_answer":
            parts = given if isinstance(answer, list) else self._split(answer or "")
            return join_answers(map(self._written, parts)) or EMPTY_LIST
        if target.unit == "document":
            return join_answers(self._written(one) for text in given for one in self._split(text))
        if len(given) > 1:
            raise InputError(f"{target} takes one answer, and {quote(given)} are several.")
        if not given:
            return ""
        if target.section != "ratings":
            return self._written(given[0])
        if parse_rating(given[0]) is None:
            raise InputError(f"{target} takes a number, and {quote(given[0])} is none.")
        return given[0].strip()

    def are_same(self, label: str, other: str) -> bool:
        """Whether two labels are counted as the same."""
        if self._target.unit == "row":
            return self._class_of(label) == self._class_of(other)
        ours, theirs = ({*map(self._class_of, split_answers(one))} for one in (label, other))
        return ours == theirs

    def name(self, label: str) -> str | None:
        """What reports call a label. That is None for the empty one."""
        parts = [label] if self._target.unit == "row" else split_answers(label)
        classes = (self._class_of(one) for one in parts)
        names = (self._name_of(one) for one in classes if isinstance(one, str) or one > EMPTY)
        return ", ".join(dict.fromkeys(names)) or None

    def _name_of(self, class_: CodeOrText) -> str:
        if not isinstance(class_, str):
            return self._names[class_]
        known = (self._find(part) or part for part in split_answers(class_))
        return ", ".join(self._class_names.get(id_, id_) for id_ in known)

    def _class_of(self, label: str) -> CodeOrText:
        """A label's class code, or its key if nobody has given it yet."""
        if not isinstance(class_ := self._target.read(label) if label else EMPTY, str):
            return class_
        with suppress(KeyError):
            return self._found.code(class_)
        return self._target.key(class_)

    def _find_class(self, text: str) -> str | None:
        """Find a class's id by its name in reports, or else by what the source calls it."""
        spellings = [text, self._renamed(text), OTHER_BOOLEAN_SPELLING.get(fold(text), text)]
        if text.startswith('"') and text.endswith('"'):
            spellings.append(text[1:-1])
        # pandas saves the classes `01` and `+1` as 1.0.
        if (number := fold(text)).isdecimal():
            same = [id_ for id_ in self._classes.ids if loosely(id_.removeprefix("+")) == number]
            spellings += same if len(same) == 1 else []
        indexes = map(self._classes.find, spellings)
        return next((self._classes.ids[index] for index in indexes if index is not None), None)

    def _renamed(self, text: str) -> str:
        vocabulary = self._target.vocabulary
        class_ = vocabulary.read(text)
        return class_ if isinstance(class_, str) else vocabulary.ids[class_ - 1]

    def _written(self, text: str) -> str:
        """Spell a class so that `--map` makes that class of it, also where two classes swap."""
        if (id_ := self._find(text)) is None:
            known = filter(None, self._class_names.values())
            raise InputError(f"{self._target} has no class {quote(text)}. {suggest(text, known)}")
        spellings = [id_, *self._target.options.map]
        return next((one for one in spellings if fold(self._renamed(one)) == fold(id_)), id_)

    def _split(self, text: str) -> list[str]:
        """Divide a text into classes. A class may have a separator in its name."""
        own = self._target.options.multi_answer
        marks = [*([re.escape(own)] if own else []), f"[{SEPARATOR}{WRITTEN_SEPARATORS}]"]
        if text.startswith("[") and text.endswith("]") and not self._find(text):
            text = re.sub(r"""^\[\s*['"]?|['"]?\s*\]$|['"](?=,)|(?<=,)\s*['"]""", "", text)
        # Every other piece is a separator.
        pieces, parts = re.split(f"({'|'.join(marks)})", text), []
        while pieces:
            ends = range(1, min(len(pieces), 2 * _MOST_PARTS_IN_A_NAME) + 1, 2)
            end = max((end for end in ends if self._find("".join(pieces[:end]))), default=1)
            parts.append("".join(pieces[:end]).strip())
            del pieces[: end + 1]
        return list(filter(None, parts))
