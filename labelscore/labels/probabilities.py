"""A model's probabilities as a block keeps them, which needs no knowledge of the project.

A column for each class becomes the likeliest class with its confidence. A lone column stays as it
was written, since only the project can tell probabilities from ratings.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import Floats, Ints, narrow
from labelscore.labels.block import EMPTY, FIRST_VALUE, Answers
from labelscore.labels.names import BOOLEAN_AS_NUMBER, fold
from labelscore.labels.warnings import Decision

DEFAULT_THRESHOLD = 0.5
LIKELIEST = Decision(
    "likeliest_class",
    "The answer of {examples} is the likeliest class, and its probability is the confidence.",
    confirm={"probabilities": True},
)
ONE_HOT = Decision(
    "one_hot_probabilities",
    "The truth has a 0 or 1 for each class, so {examples} gives each class whose probability "
    "reaches the threshold.",
    confirm={"probabilities": True},
)
NOT_PROBABILITIES = (
    "Logits, margins and percentages are no probabilities: give what predict_proba gives, apply a "
    "sigmoid or a softmax, or divide by 100."
)

# Probabilities that were rounded to two decimals miss 1 by up to this much for each class.
_ROUNDING = 0.0051
_MOST_MISSED = 0.1
_MOST_ROWS = 0.95
_PLACE = re.compile(r"\((unnamed|numbered) column (\d+) of (\d+)\)")
_PROBABILITY = "p|probs?|probas?|probability|probabilities"
_GAP = r"[\s_.:/(=]+|-"
_CLASS_LAST = (
    r"(?:(?P<owner>.+?)(?:{gap}))??(?P<word>{words})(?:{gap}|(?=\d))"
    r"(?:(?:of|class)(?:{gap}))?(?P<name>.+?)"
)
_CLASS_FIRST = r"(?P<owner>)(?P<name>.+?)(?:{gap})(?P<word>{words})"
# Names with the other words may as well count models or folds, as `pred_0` does.
_NAMES = [
    re.compile(form.format(gap=_GAP, words=words), re.IGNORECASE)
    for words in (_PROBABILITY, "score|conf|confidence|pred|prediction|class")
    for form in (_CLASS_LAST, _CLASS_FIRST)
]


class ColumnName(NamedTuple):
    """The parts of a name such as `bert_p_spam`. A bare name is only a class."""

    owner: str
    word: str
    class_: str

    @property
    def says_probability(self) -> bool:
        """Whether it has a word such as `p` or `proba`."""
        return bool(re.fullmatch(_PROBABILITY, self.word))


class Place(NamedTuple):
    """The likeliest of some columns that name no class. It is stored in place of an answer."""

    column: int
    width: int
    # Whether the columns are called 0, 1 and so on, which may be the classes' own names.
    is_numbered: bool

    def __str__(self) -> str:
        kind = "numbered" if self.is_numbered else "unnamed"
        return f"({kind} column {self.column} of {self.width})"


def split_name(name: str) -> ColumnName:
    """Take a column's name apart.

    >>> [split_name(name).class_ for name in ("p_spam", "P(spam)", "spam_prob", "proba0", "spam")]
    ['spam', 'spam', 'spam', '0', 'spam']
    """
    for pattern in _NAMES:
        if found := pattern.fullmatch(name):
            class_ = found["name"] if "(" in found["name"] else found["name"].removesuffix(")")
            return ColumnName(found["owner"] or "", found["word"].lower(), class_)
    return ColumnName("", "", name)


def class_key(text: str) -> str:
    """Normalise a class, so that a column's name finds the answers. True is 1, and False is 0."""
    return BOOLEAN_AS_NUMBER.get(fold(text), fold(text))


def place_in(value: str) -> Place | None:
    """The place that a stored answer stands for, or None for any other answer."""
    found = _PLACE.fullmatch(value)
    return Place(int(found[2]), int(found[3]), found[1] == "numbered") if found else None


def are_probabilities(numbers: Floats) -> bool:
    """Whether all the numbers lie from 0 to 1. NaN stands for a blank."""
    return not ((numbers < 0) | (numbers > 1)).any()


def has_fractions(numbers: Floats) -> bool:
    """Whether any number is not whole."""
    return bool((numbers % 1 > 0).any())


def sums_to_one(matrix: Floats) -> bool:
    """Whether a matrix has several columns of probabilities, and its rows add up to about 1."""
    rows = matrix[~np.isnan(matrix).all(axis=1)]
    if rows.shape[1] < 2 or not len(rows) or not are_probabilities(rows):
        return False
    allowed = min(_ROUNDING * (rows.shape[1] + 1), _MOST_MISSED)
    return bool((np.abs(np.nansum(rows, axis=1) - 1) <= allowed).mean() >= _MOST_ROWS)


def likeliest(matrix: Floats, classes: Sequence[str] | None) -> Answers:
    """Give each row its likeliest class, with that class's probability as the confidence.

    Columns with no `classes`, or with numbers from 0, give a `Place`. A row is a blank if its NaN
    could hide a likelier class.
    """
    width = matrix.shape[1]
    if classes is None or list(classes) == list(map(str, range(width))):
        classes = [str(Place(column, width, classes is not None)) for column in range(width)]
    best = np.nan_to_num(matrix, nan=-1).argmax(axis=1)
    gaps = np.flatnonzero(np.isnan(matrix).any(axis=1))
    known = np.nan_to_num(matrix[gaps])
    best[gaps[1 - known.sum(axis=1) > known.max(axis=1)]] = -1
    confidence, complement = probabilities_of(matrix, best)
    codes = narrow(np.where(np.isnan(confidence), EMPTY, FIRST_VALUE + best))
    return Answers(list(classes), codes, confidence=confidence, complement=complement)


def probabilities_of(matrix: Floats, columns: Ints) -> tuple[Floats, Floats | None]:
    """Pick a column in each row, or NaN for -1. Of two columns, the other one is given as well."""
    rows, is_known = np.arange(len(matrix)), columns >= 0
    picked = np.where(is_known, matrix[rows, columns], np.nan)
    if matrix.shape[1] != 2:
        return picked, None
    return picked, np.where(is_known, matrix[rows, columns - 1], np.nan)
