"""A question with several answers. Each set of answers has one code, and is scored by member."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.answer_sets import SEPARATOR, split_answers
from labelscore.labels.arrays import (
    Floats,
    Ints,
    Mask,
    concatenate,
    ints,
    number_keys,
    ranges,
    starts_of,
    sum_by_slot,
)
from labelscore.labels.block import EMPTY
from labelscore.labels.decoration import listed_answers, without_reasoning
from labelscore.labels.names import fold
from labelscore.models.header import Question
from labelscore.models.options import Options
from labelscore.scoring.classes import NO_CLASS, CodeOrText, Spelling, Vocabulary
from labelscore.scoring.cleaning import cleaned_classes, cleaning_of, separated_classes
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.matrices import as_shown, class_details, class_entries
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.scores import Cells, Tallies, metrics_of, sums_of


class Members(NamedTuple):
    """The classes that each set of answers holds."""

    # The ids and names of the classes, by a code of their own. Code 0 is blank.
    ids: list[str]
    names: list[str]
    # How many classes each set holds, by the set's code, and those classes laid end to end.
    counts: Ints
    classes: Ints
    # By the code of a class: whether it is one, and not merely something that a labeler wrote.
    is_class: Mask

    def of(self, sets: Ints) -> tuple[Ints, Ints]:
        """Expand sets into their classes, giving each class's index in `sets` and its code."""
        counts = self.counts[sets]
        classes = self.classes[ranges(starts_of(self.counts)[sets], counts)]
        return np.arange(len(sets)).repeat(counts), classes

    def hold(self, sets: Ints, classes: Ints) -> Mask:
        """Whether each of these sets holds the class beside it."""
        held = np.arange(len(self.counts)).repeat(self.counts) * len(self.ids) + self.classes
        return np.isin(sets.astype(np.int64) * len(self.ids) + classes, held)


class MultiAnswerTarget(RowTarget):
    """A question that is marked `multiple`. Its found classes are the sets that were given."""

    section = "multi_answer"
    most_classes = limits.ANSWER_VALUES

    def __init__(self, question: Question, options: Options, reading: Reading) -> None:
        super().__init__(question, Vocabulary(question.options, options), options, reading)
        self._separator = options.multi_answer or reading.separators.get(question.id)
        self.class_ids, self.class_names = [], []
        self._declared = set(self.vocabulary.ids)
        # The same sets come again in block after block.
        self._read_set, self._set_key = cache(self._parse_set), cache(self._make_key)
        self._last_members: tuple[list[Spelling], Members] | None = None

    def read_answer(self, value: str) -> CodeOrText:
        return self._read_set(value)

    def key(self, text: str) -> str:
        return self._set_key(text)

    def classes(self, found: list[Spelling]) -> tuple[list[str], list[str]]:
        members = self.members(found)
        sets = np.split(members.classes, members.counts.cumsum()[:-1])
        ids, names = (
            [", ".join(texts[code] for code in codes.tolist()) for codes in sets]
            for texts in (members.ids, members.names)
        )
        return ids, names

    def single_classes(self, found: list[Spelling]) -> tuple[list[str], list[str]]:
        members = self.members(found)
        return members.ids, members.names

    def undeclared(self, found: list[Spelling]) -> list[str]:
        return super().undeclared(self._found_members(found))

    def ignored_codes(self, found: list[Spelling]) -> list[int]:
        """No row is left out: an ignored class is taken out of the sets on both sides."""
        return []

    def with_non_classes(self, found: list[Spelling]) -> list[Spelling]:
        members = self._found_members(found)
        foreign = {fold(member.text) for member in members if member.only_labelers}
        return [
            spelling._replace(is_class=foreign.isdisjoint(split_answers(self.key(spelling.text))))
            for spelling in found
        ]

    def non_classes_in(self, found: list[Spelling], code: int) -> list[str]:
        members = self.members(found)
        _, held = members.of(ints([code]))
        return [members.names[member] for member in held[~members.is_class[held]]]

    def by_class(self, found: list[Spelling], cells: Cells) -> tuple[Cells, list[str], Mask]:
        """Each class that a labeler gave meets each one that the reviewer gave on that row."""
        members = self.members(found)
        cell, predicted = members.of(cells.predicted)
        at, truth = members.of(cells.truth[cell])
        met = cells.take(cell[at])._replace(truth=truth, predicted=predicted[at])
        return met, members.ids, ~members.is_class

    def aliases(self, found: list[Spelling]) -> dict[str, CodeOrText]:
        members = self._found_members(found)
        single = cleaned_classes(self.vocabulary, members, self.options)
        cleaned = {key: [class_] for key, class_ in single.items()}
        cleaned |= separated_classes(self.vocabulary, members, self.options)
        aliases: dict[str, CodeOrText] = {}
        for spelling in found if cleaned else ():
            given = split_answers(spelling.text)
            text = self._set_of(
                c for one in given for c in cleaned.get(self._member_key(one), [one])
            )
            if text != spelling.text:
                aliases[self.key(spelling.text)] = text
        return aliases

    def members(self, found: list[Spelling]) -> Members:
        """Which classes each code's set holds."""
        last = self._last_members
        if last is None or last[0] is not found:
            last = self._last_members = found, self._list_members(found)
        return last[1]

    def score(self, found: list[Spelling], cells: Cells, groups: int) -> dict[str, Floats]:
        members = self.members(found)
        tallies, shared = _tally_members(members, cells, groups)
        is_positive = tallies.classes == (self.positive(found) or NO_CLASS)
        sums = sums_of(tallies, groups, members.is_class[tallies.classes], None, is_positive)
        has_classes = np.bincount(tallies.group, minlength=groups) > 0
        by_class = {
            name: np.where(has_classes, scores, np.nan) for name, scores in metrics_of(sums).items()
        }
        either = members.counts[cells.truth] + members.counts[cells.predicted] - shared
        overlap = np.where(either > 0, shared / np.maximum(either, 1), 1)
        total = cells.sum_by_group(1, groups)
        correct = cells.sum_by_group(cells.truth == cells.predicted, groups)
        rows = np.where(total > 0, total, np.nan)
        by_row = {
            "total": total,
            "correct": correct,
            "exact_match": correct / rows,
            "jaccard": cells.sum_by_group(overlap, groups) / rows,
        }
        return by_row | {name: by_class[name] for name in self.metrics if name not in by_row}

    def details(self, found: list[Spelling], cells: Cells) -> dict[str, Any]:
        members = self.members(found)
        tallies = _tally_classes(members, cells, 1)
        return {"per_class": class_details(members.ids, members.names, tallies)}

    def section_classes(
        self, found: list[Spelling], cells: Cells, groups: int
    ) -> Iterable[tuple[int, dict[str, Any]]]:
        members = self.members(found)
        tallies = _tally_classes(members, cells, groups)
        entries = class_entries(as_shown(members.ids), as_shown(members.names), tallies)
        return zip(tallies.group.tolist(), entries, strict=True)

    def _parse_set(self, value: str) -> CodeOrText:
        try:
            written, cleans = cleaning_of(value, self.options)
            if cleans and not self._as_written and not self.vocabulary.declares(value):
                # What is around a list comes off first, since it may hold the separator.
                if (listed := listed_answers(written)) is not None:
                    return self._set_of(map(self.vocabulary.read, listed))
                value = without_reasoning(value)
            # Predictions may have been read before the project's separator was known.
            if self._separator and not self.vocabulary.declares(value):
                value = value.replace(self._separator, SEPARATOR)
            return self._set_of(map(self.vocabulary.read, split_answers(value)))
        except InputError:
            return NO_CLASS

    def _set_of(self, classes: Iterable[CodeOrText]) -> CodeOrText:
        """One text for these classes, in which a declared class is written as its id."""
        kept = (class_ for class_ in classes if not self.vocabulary.ignores(class_))
        texts = (one if isinstance(one, str) else self.vocabulary.ids[one - 1] for one in kept)
        members = {self._member_key(text): text for text in texts if text}
        return SEPARATOR.join(members[key] for key in sorted(members)) or EMPTY

    def _make_key(self, text: str) -> str:
        return SEPARATOR.join(map(self._member_key, split_answers(text)))

    def _member_key(self, member: str) -> str:
        return member if member in self._declared else fold(member)

    def _found_members(self, found: list[Spelling]) -> list[Spelling]:
        """The classes in these sets that nobody declared, each in its best spelling."""
        spellings = {
            Spelling(only_labelers, member, is_class or not only_labelers)
            for only_labelers, text, is_class in found
            for member in split_answers(text)
            if member not in self._declared
        }
        best = {fold(spelling.text): spelling for spelling in sorted(spellings, reverse=True)}
        return sorted(best.values(), key=lambda spelling: spelling.text)

    def _list_members(self, found: list[Spelling]) -> Members:
        members = self._found_members(found)
        texts = [spelling.text for spelling in members]
        ids, names = ["", *self.vocabulary.ids, *texts], ["", *self.vocabulary.names, *texts]
        codes = {self._member_key(id_): code for code, id_ in enumerate(ids)}
        sets = [[], *(split_answers(self.key(spelling.text)) for spelling in found)]
        classes = ints(codes[key] for keys in sets for key in keys)
        is_class = [True] * (len(ids) - len(members)) + [member.is_class for member in members]
        return Members(ids, names, ints(map(len, sets)), classes, np.array(is_class))


def _tally_classes(members: Members, cells: Cells, groups: int) -> Tallies:
    """Compute the TP, TP + FN and TP + FP of each class, leaving out answers that are none."""
    tallies, _ = _tally_members(members, cells, groups)
    return tallies.take(members.is_class[tallies.classes])


def _tally_members(members: Members, cells: Cells, groups: int) -> tuple[Tallies, Ints]:
    """Each class's counts, and for each cell how many classes its two sets share."""
    sets, classes = len(members.counts), len(members.ids)

    def by_class(codes: Ints) -> tuple[Ints, Floats]:
        """A key of group and class for each member of these sets, and its count."""
        keys, places = number_keys(cells.group * sets + codes, groups * sets)
        at, member = members.of(keys % sets)
        return keys[at] // sets * classes + member, sum_by_slot(places, cells.number, len(keys))[at]

    cell, member = members.of(cells.truth)
    is_shared = members.hold(cells.predicted[cell], member)
    cell, member = cell[is_shared], member[is_shared]
    correct = cells.group[cell] * classes + member, cells.number[cell]
    support, predicted = by_class(cells.truth), by_class(cells.predicted)

    used, _ = number_keys(concatenate([support[0], predicted[0]]), groups * classes)
    columns = [
        sum_by_slot(used.searchsorted(keys), number, len(used))
        for keys, number in (correct, support, predicted)
    ]
    tallies = Tallies(used // classes, used % classes, *columns)
    is_used = tallies.support + tallies.predicted > 0
    return tallies.take(is_used), np.bincount(cell, minlength=len(cells.truth))
