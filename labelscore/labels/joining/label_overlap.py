"""How well predictions agree with a project's labels when their ids are shifted."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import chain
from math import sqrt

import numpy as np

from labelscore.labels.arrays import Ints, ints, starts_of
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Block
from labelscore.labels.decoration import find_class, is_plain
from labelscore.labels.joining.lookup import NOT_FOUND
from labelscore.labels.joining.matching import Matcher
from labelscore.labels.names import fold
from labelscore.models.options import Options

# A lead in standard deviations that chance gives about once in 300 times.
CLEAR_LEAD = 2.7

_SAMPLED_LABELS = 400
_DECIMAL = re.compile(r"-?[0-9]{1,9}\.[0-9]+")

# The labels of some items, by the item's index.
ItemLabels = dict[int, set[Hashable]]


class LabelOverlap:
    """Counts the labels that predictions share with a sample of items, at each id offset."""

    def __init__(self, matcher: Matcher, head: list[Block], given: int, options: Options) -> None:
        self._matcher, own = matcher, matcher.own
        keys = {key for block in head for key in (*block.answers, *block.spans)}
        by_key = {*own.answers, *own.spans} <= keys
        values = (one.values[:_SAMPLED_LABELS] for block in head for one in block.answers.values())
        classes = {fold(value) for value in chain.from_iterable(values) if is_plain(value)}
        self._reader = _LabelReader(
            by_row=matcher.by_row, by_key=by_key, renames=options.map, classes=classes
        )
        self._ids: list[str] = []
        self._labels = []
        for block in head:
            found, ids = matcher.find(block, given), matcher.ids_of(block)
            items = (found != NOT_FOUND).nonzero()[0]
            items = items[:: len(items) * len(head) // _SAMPLED_LABELS | 1]
            for item, labels in self._reader.read(block, items).items():
                self._ids.append(ids[item])
                self._labels.append((labels, int(found[item])))
        self._given = self._count(ints(own_item for _, own_item in self._labels))
        self._shifted: dict[int, Ints] = {}

    def __len__(self) -> int:
        """How many items are compared."""
        return len(self._ids)

    def is_high(self) -> bool:
        """Whether the pairs agree so much better than chance that no shift need be tried."""
        return self.lead_over_chance() >= 2 * CLEAR_LEAD

    def lead_over_chance(self) -> float:
        """By how many standard deviations the pairs agree better than other pairs would."""
        by_chance = self._count(
            np.roll(ints(item for _, item in self._labels), len(self._ids) // 2)
        )
        return _lead_of(self._given, by_chance)

    def lead(self, step: int) -> float:
        """By how many standard deviations this offset agrees better than the given one."""
        found = self._matcher.find_ids(self._ids, step)
        self._shifted[step] = np.where(found == NOT_FOUND, self._given, self._count(found))
        return _lead_of(self._shifted[step], self._given)

    def gain(self, step: int) -> float:
        """The share of the items that this offset improves, less the share that it worsens."""
        return float(np.sign(self._shifted[step] - self._given).mean())

    def _count(self, found: Ints) -> Ints:
        own = self._reader.read(self._matcher.own, found)
        pairs = zip(self._labels, found.tolist(), strict=True)
        return ints(len(labels & own.get(item, set())) for (labels, _), item in pairs)


class _LabelReader:
    """Reads a few items' labels in a form that can be compared before their classes are known."""

    def __init__(
        self, *, by_row: bool, by_key: bool, renames: Mapping[str, str], classes: set[str]
    ) -> None:
        """`by_key` says that both sides name their questions and label sets alike."""
        self._by_row, self._by_key = by_row, by_key
        self._renames = {fold(old): fold(new) for old, new in renames.items()}
        self._known = classes | self._renames.keys()

    def read(self, block: Block, items: Ints) -> ItemLabels:
        """The labels of these rows or documents: the reviewer's, or with none everyone's."""
        if (is_reviewer := block.version_labeler == REVIEWER).any():
            block = block.keep_versions(is_reviewer)
        is_wanted = np.zeros(block.rows.sum() if self._by_row else len(block.rows), np.bool_)
        is_wanted[items[items != NOT_FOUND]] = True
        labels: ItemLabels = defaultdict(set)
        documents, rows = block.version_document.repeat(block.version_rows), block.answer_rows()
        owners = starts_of(block.rows)[documents] + rows if self._by_row else documents
        wanted = is_wanted[owners].nonzero()[0]
        for key, answers in block.answers.items():
            given = wanted[answers.codes[wanted] >= FIRST_VALUE]
            places = np.zeros_like(given) if self._by_row else rows[given]
            for owner, row, code in np.c_[owners[given], places, answers.codes[given]].tolist():
                labels[owner].add((self._key(key), row, self._class(answers.values, code)))
        for key, spans in () if self._by_row else block.spans.items():
            taken = spans.take(is_wanted[block.version_document][spans.version])
            listed = np.c_[block.version_document[taken.version], taken.start, taken.end]
            for owner, start, end in listed.tolist():
                labels[owner].add((self._key(key), start, end))
        return labels

    def _key(self, key: str) -> str:
        return key if self._by_key else ""

    def _class(self, values: list[str], code: int) -> str:
        """Ratings seldom agree to the last digit, so they are rounded."""
        answer = fold(written := values[code - FIRST_VALUE])
        if answer not in self._known:
            answer = find_class(written, self._known_as) or answer
        if answer not in self._renames and _DECIMAL.fullmatch(answer):
            answer = str(round(float(answer)))
        return self._renames.get(answer, answer)

    def _known_as(self, text: str) -> str | None:
        return fold(text) if fold(text) in self._known else None


def _lead_of(agreeing: Ints, rival: Ints) -> float:
    """Compute the z-score of a sign test of one pairing against another.

    Each has the number of equal labels for the same items.
    """
    wins, losses = int((agreeing > rival).sum()), int((agreeing < rival).sum())
    return (wins - losses) / sqrt(max(wins + losses, 1))
