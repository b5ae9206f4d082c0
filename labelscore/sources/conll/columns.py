"""Which columns of a CoNLL file hold tags, and the spans that those give."""

import re
from collections import defaultdict
from enum import IntEnum
from functools import cached_property

import numpy as np

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.names import fold
from labelscore.sources.conll.grid import Grid
from labelscore.sources.conll.ragged import FRACTION
from labelscore.sources.tags import (
    NO_CLASS,
    OUTSIDE,
    TaggedSpans,
    parse_tag,
    parse_tags,
    tagged_spans,
)

# What files write in a column that says nothing about a token.
_BLANKS = ("_", "-", "*", "--")
_CHUNKS = {"np", "vp", "pp", "adjp", "advp", "sbar", "prt", "conjp", "intj", "lst", "ucp"}
_PARTS_OF_SPEECH = {
    *("adj", "adp", "adv", "aux", "cconj", "det", "noun", "pron", "propn", "punct", "verb"),
    *("cc", "cd", "dt", "in", "jj", "nn", "nnp", "nns", "prp", "rb", "vb", "vbd", "vbz"),
}
_INPUT_NAME = re.compile(r"([ux]?pos|chunks?)([-_]?tags?)?", re.IGNORECASE)
# With fewer spans, a weak model may share none with the ground truth by chance.
_FEWEST_TO_COMPARE = 50
# Nested layers, as GermEval's, share a smaller part of their spans than this.
_LEAST_SHARED = 0.05
_REPEATED = 0.3
# A language has at least this many parts of speech.
_FEWEST_WORD_CLASSES = 8
_TRUTH_NAME = re.compile(r"gold|true|truth|reference|reviewer|expected|actual", re.IGNORECASE)
_MODEL_NAME = re.compile(r"pred|model|system|output|guess", re.IGNORECASE)


class Role(IntEnum):
    """Whose tags a column's name says that it holds."""

    TRUTH = 0
    UNKNOWN = 1
    MODEL = 2


class TagColumn:
    """A column of tags, or one key of a column of `key=value` pairs such as CoNLL-U's MISC."""

    def __init__(self, grid: Grid, index: int, key: str | None = None) -> None:
        self._grid = grid
        self.index = index
        self.key = key
        # What a flag calls it besides its number.
        self.name = key or (grid.names[index] if grid.names else None)

    def __str__(self) -> str:
        if self.key:
            return f"the key {quote(self.key)} of column {self.index + 1}"
        return f"column {self.index + 1}" + (f" ({quote(self.name)})" if self.name else "")

    @cached_property
    def spans(self) -> TaggedSpans:
        """Raises `InputError` for a cell that is not a tag."""
        cells, codes = self._grid.factorize(self.index)
        texts = [_pairs(cell).get(self.key, "O") if self.key else cell.strip() for cell in cells]
        parsed = zip(texts, parse_tags(texts), strict=True)
        tags = [OUTSIDE if text in _BLANKS else tag for text, tag in parsed]
        if None in tags:
            code = tags.index(None)
            line = self._grid.lines[(codes == code).argmax()] + 1
            is_last = self.index + 1 == self._grid.width and not self.key
            where = "ends with" if is_last else f"has in {self}"
            raise InputError(
                f"line {line:,} {where} {quote(texts[code])}, which is not a tag. Give O, or a "
                "prefix and a class, as in B-PER. If the tags are in another column, name it "
                "with --tag-column."
            )
        return tagged_spans(codes, [tag for tag in tags if tag], self._grid.opens_sentence)

    @cached_property
    def classes(self) -> set[str]:
        """The folded classes of its tags. Cells that are not tags are passed over."""
        cells = self._grid.factorize(self.index)[0]
        texts = [_pairs(cell).get(self.key, "O") for cell in cells] if self.key else cells
        return {fold(tag.name) for tag in parse_tags(texts) if tag and tag is not OUTSIDE}

    @cached_property
    def is_sparse(self) -> bool:
        """Whether most of its cells are blank, as in a column of remarks."""
        cells = self._grid.sample(self.index)
        return not self.key and 2 * sum(cell in _BLANKS for cell in cells) > len(cells)

    @property
    def role(self) -> Role:
        """What its name says, as `gold` and `predicted` do."""
        if _TRUTH_NAME.search(self.name or ""):
            return Role.TRUTH
        return Role.MODEL if _MODEL_NAME.search(self.name or "") else Role.UNKNOWN

    @property
    def flag(self) -> str:
        """What `--tag-column` calls it."""
        is_unique = self.name and (self.key or self._grid.names.count(self.name) == 1)
        return self.name if self.name and is_unique else str(self.index + 1)

    @property
    def holds_syntax(self) -> bool:
        """Whether it holds phrases or parts of speech, which a tagger is given as input."""
        known = self.classes & (_CHUNKS | _PARTS_OF_SPEECH)
        return 2 * len(known) > len(self.classes) or bool(_INPUT_NAME.fullmatch(self.name or ""))

    @cached_property
    def describes_every_token(self) -> bool:
        """Whether it divides the whole text into words, or into unknown parts of speech."""
        cells = self._grid.sample(self.index)
        if self.key or len(cells) < _FEWEST_TO_COMPARE or not {"O", *_BLANKS}.isdisjoint(cells):
            return False
        return self.classes == {NO_CLASS} or len(self.classes) >= _FEWEST_WORD_CLASSES

    def may_predict(self, truth: "TagColumn") -> bool:
        """Whether this looks like a model's attempt at the other column, not another layer."""
        if not truth.classes or truth.holds_syntax != self.holds_syntax or truth.is_sparse:
            return False
        shared = self._share_of_spans_in(truth)
        if self.classes.isdisjoint(truth.classes):
            # A model may name the classes differently, but it then finds the same spans. So does
            # a finer layer, whose classes start with the coarser ones.
            coarse = tuple(truth.classes)
            is_finer = self.classes and all(name.startswith(coarse) for name in self.classes)
            return shared > 0.5 and not is_finer
        return len(self.spans.first) < _FEWEST_TO_COMPARE or shared >= _LEAST_SHARED

    def repeats(self, other: "TagColumn") -> bool:
        """Whether it has many of the other's very spans and classes, as no other layer would."""
        is_alike = 2 * len(self.classes & other.classes) >= len(self.classes) > 0
        return is_alike and self._share_of_spans_in(other) > _REPEATED

    def _share_of_spans_in(self, other: "TagColumn") -> float:
        own, theirs = ((one.first << 32) + one.last for one in (self.spans, other.spans))
        # Both are in order, so a search is several times quicker than `np.isin`.
        is_shared = np.append(theirs, -1)[theirs.searchsorted(own)] == own
        return float(is_shared.mean()) if len(own) else 1


def find_tag_columns(grid: Grid) -> list[TagColumn]:
    """Find the columns in which most cells that are not blank are tags."""
    found = []
    first = 0 if grid.word_column is None else grid.word_column + 1
    # With nothing after the words, the tags can only be before them.
    for index in range(first, grid.width) or range(first - 1):
        cells = [cell.strip() for cell in grid.sample(index) if cell not in _BLANKS]
        by_key = defaultdict(list)
        for cell in cells:
            for key, value in _pairs(cell).items():
                by_key[key].append(value)
        if _are_tags(cells, is_last=index + 1 == grid.width):
            found.append(TagColumn(grid, index))
        found += [TagColumn(grid, index, key) for key in by_key if _are_tags(by_key[key])]
    return found


def holds_confidences(grid: Grid, index: int) -> bool:
    """Whether a column holds fractions, as a tagger may write after its tags."""
    return all(map(FRACTION.fullmatch, grid.sample(index)))


def named_column(grid: Grid, found: list[TagColumn], typed: str) -> TagColumn | None:
    """Find the column that a flag names by its number from 1, its header or its key."""
    name = fold(typed)
    if name.isdecimal():
        index = int(name) - 1
        there = [column for column in found if column.index == index]
        if len(there) == 1:
            return there[0]
        return TagColumn(grid, index) if 0 <= index < grid.width else None
    if column := next((one for one in found if one.name and fold(one.name) == name), None):
        return column
    names = list(map(fold, grid.names))
    return named_column(grid, found, str(names.index(name) + 1)) if name in names else None


def describe_columns(grid: Grid, found: list[TagColumn]) -> str:
    """Describe the file's columns in a sentence, for an error about a flag."""
    names = f" ({quote_some(grid.names)})" if grid.names else ""
    return f"It has {grid.width} columns{names}, with tags in {listed(found) or 'none'}."


def listed(columns: list[TagColumn]) -> str:
    """Join the columns' descriptions with "and"."""
    return " and ".join(map(str, columns))


def _are_tags(cells: list[str], *, is_last: bool = False) -> bool:
    """Whether most of these cells are tags.

    A part of speech may look like a lone prefix, so those count only in the last column.
    """
    tags = [cell for cell in cells if parse_tag(cell)]
    has_whole_tags = any(tag in "Oo" or (len(tag) > 2 and "-" in tag) for tag in tags)
    return 2 * len(tags) > len(cells) and (is_last or has_whole_tags)


def _pairs(cell: str) -> dict[str, str]:
    if "=" not in cell:
        return {}
    pairs = (pair.partition("=") for pair in cell.split("|"))
    return {key: value for key, equals, value in pairs if key and equals}
