"""The interface that every kind of label implements. A target is one question or label set.

Each kind gives every label an integer class code, whether the label is a class, a set of answers or
a number. So one form of counts, by (truth, predicted), serves them all. The kinds are in `kinds/`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any, ClassVar, Literal

import numpy as np

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Floats, Ints, Mask, codes_among, concatenate, ints
from labelscore.labels.block import EMPTY, FIRST_VALUE, Block
from labelscore.labels.names import fold
from labelscore.models.header import LabelSet, Question
from labelscore.models.metrics import Section, metrics_in
from labelscore.models.options import Options
from labelscore.models.results import MatrixKind
from labelscore.scoring.classes import NO_CLASS, CodeOrText, Spelling, Vocabulary
from labelscore.scoring.counts import MatrixCounts
from labelscore.scoring.layout import BlockLayout, Voters
from labelscore.scoring.pairs import Labels, Pairs
from labelscore.scoring.positive import positive_class
from labelscore.scoring.scores import Cells, figures_of, matrix_sums

_LONGEST_KEY = 48


class Target(ABC):
    """One question or label set, with the means to pair, count and score its labels.

    Code 0 is the empty label, the declared classes follow, and then the classes that were found in
    the labels without being declared. Wherever a method takes `found`, it is a list of the last.
    """

    # Whether `--question` or `--label-set` selects it.
    kind: ClassVar[MatrixKind]
    # What its labels belong to. Labels of different units are independent of each other.
    unit: ClassVar[Literal["row", "document"]]
    section: ClassVar[Section]
    # Whether giving nothing is counted as an answer, right or wrong, in the micro scores.
    counts_empty: ClassVar[bool]
    # How many different classes it may have, declared and found together.
    most_classes: ClassVar[int] = limits.CLASSES

    def __init__(
        self, declared: Question | LabelSet, vocabulary: Vocabulary, options: Options
    ) -> None:
        self.id = declared.id
        self.name = declared.name or declared.id
        self.vocabulary = vocabulary
        self.options = options
        # The classes that have codes before any label is read.
        self.class_ids, self.class_names = vocabulary.ids, vocabulary.names
        # Whether it is right for both sides to give nothing, and so a class in the averages.
        self.empty_is_class = False
        self._last_positive: tuple[list[Spelling], int | None] | None = None

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ').capitalize()} {quote(self.name)}"

    @property
    def in_headline(self) -> bool:
        """Whether it has a confusion matrix, and so counts towards a result's `scores`."""
        return self.section == "matrices"

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of its scores."""
        return metrics_in(self.section)

    # Every kind implements these.

    @abstractmethod
    def labels(self, layout: BlockLayout) -> Labels:
        """The labels of every version in a block, whether or not they have ground truth."""

    @abstractmethod
    def pair(self, layout: BlockLayout) -> Pairs:
        """Put each labeler's labels in a block beside the reviewer's."""

    @abstractmethod
    def count(self, layout: BlockLayout) -> MatrixCounts:
        """Count a block's pairs by the layout's groups, and add to the layout's warnings."""

    @abstractmethod
    def add_vote(self, block: Block, layout: BlockLayout, voters: Voters) -> Block:
        """Write the majority vote into the reviewer's versions, which come last in `block`."""

    @abstractmethod
    def details(self, found: list[Spelling], cells: Cells) -> dict[str, Any]:
        """Build the cells and per-class scores of its entry in a result, for one group."""

    # A kind may override these.

    def score(self, found: list[Spelling], cells: Cells, groups: int) -> dict[str, Floats]:
        """Compute each group's `total`, `correct` and metrics. An undefined one is NaN.

        Unless a kind has its own, these are the scores of a confusion matrix.
        """
        averaged, positive = self.averaged(found), self.positive(found)
        return figures_of(
            matrix_sums(cells, groups, averaged, counts_empty=self.counts_empty, positive=positive)
        )

    def single_classes(self, found: list[Spelling]) -> tuple[list[str], list[str]]:
        """Ids and names by code, as `classes` has them unless its codes stand for other things."""
        return self.classes(found)

    def default_positive(self, found: list[Spelling]) -> int | None:
        """The code of the class that is positive where `--positive` names none."""
        return None

    def labeler_details(
        self, found: list[Spelling], cells: Cells, groups: int
    ) -> list[dict[str, Any]]:
        """The fields of each labeler's entry in its section, beyond name and scores."""
        return [{}] * groups

    def section_classes(
        self, found: list[Spelling], cells: Cells, groups: int
    ) -> Iterable[tuple[int, dict[str, Any]]]:
        """Each group with the scores of each of its classes, if it has classes and no matrix."""
        return ()

    def read(self, value: str) -> CodeOrText:
        """Find the class that a label, as it was written, stands for."""
        return self.vocabulary.read(value)

    def key(self, text: str) -> str:
        """Normalise a spelling. Spellings with the same key are one class."""
        return fold(text)

    def sort_key(self, text: str) -> Any:
        """Give the key that orders the found classes."""
        return text

    def classes(self, found: list[Spelling]) -> tuple[list[str], list[str]]:
        """Ids and names by class code. The empty class's are blank, as no other's can be."""
        texts = [spelling.text for spelling in found]
        return ["", *self.class_ids, *texts], ["", *self.class_names, *texts]

    def undeclared(self, found: list[Spelling]) -> list[str]:
        """The classes that were used although others are declared."""
        texts = (one.text for one in found if one.is_class) if self.vocabulary.ids else ()
        return [text for text in texts if not self.vocabulary.ignores(text)]

    def aliases(self, found: list[Spelling]) -> dict[str, CodeOrText]:
        """Map each found class that stands for another, by its `key`, to that other class."""
        return {}

    def with_non_classes(self, found: list[Spelling]) -> list[Spelling]:
        """Mark the found answers that are no class. It needs the whole project's."""
        return found

    def non_classes_in(self, found: list[Spelling], code: int) -> list[str]:
        """List the parts of an unrecognized answer that are no class."""
        return [found[code - 1 - len(self.class_ids)].text]

    def by_class(self, found: list[Spelling], cells: Cells) -> tuple[Cells, list[str], Mask] | None:
        """Break cells down to single classes, with their ids and which only labelers used.

        It is None for a kind that has no classes.
        """
        is_foreign = [False] * (1 + len(self.class_ids)) + [one.only_labelers for one in found]
        return cells, self.classes(found)[0], np.array(is_foreign)

    # The kinds share these.

    def positive(self, found: list[Spelling]) -> int | None:
        """The code of its positive class among the `single_classes`, or None if it has none."""
        last = self._last_positive
        if last is None or last[0] is not found:
            named = self.options.positive
            code = self.default_positive(found) if named is None else self._find(named, found)
            last = self._last_positive = found, code
        return last[1]

    def has_named_positive(self, found: list[Spelling]) -> bool:
        """Whether `--positive` names one of its classes, whose F1 is then the main score."""
        return self.options.positive is not None and self.positive(found) is not None

    def unrecognized(self, found: list[Spelling]) -> Mask:
        """For each class code, whether it is an answer that is no class."""
        return np.array([False] * (1 + len(self.class_ids)) + [not one.is_class for one in found])

    def averaged(self, found: list[Spelling]) -> Mask:
        """For each class code, whether the macro scores include it once it is used."""
        is_averaged = ~self.unrecognized(found)
        is_averaged[EMPTY] = self.empty_is_class
        return is_averaged

    def size(self, found: list[Spelling]) -> int:
        """How many class codes there are, the empty one included."""
        return 1 + len(self.class_ids) + len(found)

    def classify(
        self, values: list[str], codes: Ints, reviewer_codes: Ints
    ) -> tuple[Ints, list[Spelling]]:
        """Build a table from a block's label codes to class codes, and list the classes found."""
        classes = [EMPTY, NO_CLASS, *map(self.read, values)]
        table = ints(EMPTY if isinstance(class_, str) else class_ for class_ in classes)
        texts = {code: text for code, text in enumerate(classes) if isinstance(text, str)}
        if not texts:
            return table, []

        size = FIRST_VALUE + len(values)
        by_reviewer = codes_among(reviewer_codes, texts, size)
        used = by_reviewer | codes_among(codes, texts.keys() - by_reviewer, size)
        spellings = {code: Spelling(code not in by_reviewer, texts[code]) for code in used}
        # Most of a language model's different answers may yet turn out to be a few classes.
        found = FoundClasses(self, spellings.values(), limit=limits.ANSWER_VALUES)
        table[list(spellings)] = [found.code(spelling.text) for spelling in spellings.values()]
        return table, found.spellings

    def _find(self, named: str, found: list[Spelling]) -> int | None:
        """Find the class that `--positive` names, by its name after `--map` or else before it."""
        ids, names = self.single_classes(found)
        if (index := positive_class(ids[1:], named, names[1:])) is not None:
            return index + 1
        renamed = self.vocabulary.read(named)
        if isinstance(renamed, int):
            return renamed
        index = positive_class(ids[1:], renamed)
        return None if index is None else index + 1

    def ignored_codes(self, found: list[Spelling]) -> list[int]:
        """The codes of the classes that `--ignore-class` names."""
        if not self.options.ignore_class:
            return []
        classes = [*range(1, 1 + len(self.class_ids)), *(spelling.text for spelling in found)]
        return [code for code, one in enumerate(classes, 1) if self.vocabulary.ignores(one)]


class FoundClasses:
    """Numbers the classes that nobody declared. Spellings with the same key are one class."""

    def __init__(
        self,
        target: Target,
        spellings: Iterable[Spelling],
        aliases: Mapping[str, CodeOrText] | None = None,
        *,
        limit: int | None = None,
    ) -> None:
        self._target = target
        self.aliases = {_shortened(key): alias for key, alias in (aliases or {}).items()}
        best: dict[str, Spelling] = {}
        for spelling in sorted(set(spellings)):
            alias = self._alias(key := target.key(spelling.text))
            if alias is None:
                best.setdefault(key, spelling)
            elif isinstance(alias, str):
                best.setdefault(target.key(alias), spelling._replace(text=alias))
        if len(target.class_ids) + len(best) > (limit := limit or target.most_classes):
            raise InputError(
                f"it has more than the limit of {limit:,} classes. If it holds free text, "
                "declare it as a text question, or find the answers with --answer-pattern."
            )
        ordered = sorted(best, key=lambda key: target.sort_key(best[key].text))
        self.spellings = [best[key] for key in ordered]
        self._codes = {key: code for code, key in enumerate(ordered, 1 + len(target.class_ids))}

    def code(self, text: str) -> int:
        """The class code of a spelling."""
        if (alias := self._alias(key := self._target.key(text))) is None:
            return self._codes[key]
        return self._codes[self._target.key(alias)] if isinstance(alias, str) else alias

    def is_aliased(self, text: str) -> bool:
        """Whether a spelling stands for a class that is written otherwise."""
        return self._alias(self._target.key(text)) is not None

    def _alias(self, key: str) -> CodeOrText | None:
        return self.aliases.get(_shortened(key)) if self.aliases else None

    def table_from(self, found: list[Spelling]) -> Ints:
        """Build a table from the class codes of one block, which `found` these, to ours."""
        declared = np.arange(1 + len(self._target.class_ids))
        return concatenate([declared, ints(self.code(spelling.text) for spelling in found)])


def _shortened(key: str) -> str:
    """Hash a long key, so that stored aliases do not hold a model's whole reasoning."""
    if len(key) <= _LONGEST_KEY:
        return key
    return blake2b(key.encode(errors="surrogatepass"), digest_size=_LONGEST_KEY // 4).hexdigest()
