"""The evidence that a labeler's answers or confidences are probabilities of a class."""

import re
from math import sqrt

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask
from labelscore.labels.block import FIRST_VALUE
from labelscore.labels.probabilities import are_probabilities

_MOSTLY = 0.9
_FEW, _MANY = 5, 20
# More different whole numbers than this are scores, such as percentages, and no other classes.
_MOST_STEPS = 10
_NUMBER = re.compile(r"\s*([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)\s*")
_STARTS_LIKE_A_NUMBER = re.compile(r"\s*[+-]?[.,]?\d")


def may_hold_numbers(values: list[str]) -> bool:
    """Whether `numbers_by_code` may find a number. Words are far quicker to rule out like this."""
    return any(map(_STARTS_LIKE_A_NUMBER.match, values))


def numbers_by_code(values: list[str]) -> Floats:
    """The number that each of a block's codes stands for, or NaN. `85%` is 0.85."""
    try:
        numbers = np.fromiter(map(float, values), np.float64, len(values))
    except ValueError:
        numbers = np.array(list(map(_as_number, values)), np.float64)
    return np.append([np.nan] * FIRST_VALUE, np.where(np.isfinite(numbers), numbers, np.nan))


def _as_number(value: str) -> float | None:
    try:
        return float(value)
    except ValueError:
        found = _NUMBER.fullmatch(value)
    if not found:
        return None
    number = float(found[1].replace(",", "."))
    return number / 100 if found[2] else number


def may_be_scores(numbers: Floats) -> Mask:
    """Mark the fractions among a question's different answers, and the numbers of a wide scale."""
    is_wide = np.count_nonzero(~np.isnan(numbers)) > _MOST_STEPS
    marks: Mask = (numbers % 1 > 0) | (is_wide & (np.abs(numbers) > _MOST_STEPS))
    return marks


def are_scores(numbers: Floats) -> bool:
    """Whether answers are numbers of a continuous scale. NaN stands for one that is no number.

    One fraction among 0 and 1, such as a person's 0.5 for doubt, is only an odd answer.
    """
    known = numbers[~np.isnan(numbers)]
    if not len(known) or len(known) < len(numbers) / 2:
        return False
    fractions = known[known % 1 > 0]
    if len(fractions) and (np.ptp(fractions) > 0 or 2 * len(fractions) > len(known)):
        return True
    return len(np.unique(known)) > _MOST_STEPS


def low_class(
    answers: Ints, confidence: Floats, pair: list[int], positive: int | None, width: int
) -> int | None:
    """Of a `pair` of classes, find one beside which the confidence is low throughout.

    An answer is the likeliest of `width` classes, so its confidence is seldom under an even share.
    A column that is low beside one class, and higher beside the other, is that other's probability.
    """
    if not are_probabilities(confidence):
        return None
    beside = [confidence[(answers == class_) & ~np.isnan(confidence)] for class_ in pair]
    for class_, (own, other) in zip(pair, (beside, beside[::-1]), strict=True):
        # A high threshold leaves no number low, but still parts the two classes cleanly.
        if len(other) >= _FEW and len(np.unique(own)) >= _MANY and own.max() <= other.min():
            return class_
        # A low one may give the positive class everywhere.
        if not len(own) or np.median(own) >= 1 / width or (class_ == positive and not len(other)):
            continue
        if not len(other) or np.quantile(own, _MOSTLY) < np.quantile(other, 1 - _MOSTLY):
            return class_
        # Rules on top of a model blur the line between the two, which many answers still show.
        if len(own) >= _MANY and np.median(other) >= 0.5:
            return class_
    return None


def better_order(columns: Ints, truth: Ints, width: int) -> list[int] | None:
    """Find each column's class, if the truth clearly contradicts the order that was assumed."""
    if width * width > len(columns):
        return None
    met = np.bincount(columns * width + truth, minlength=width * width).reshape(width, width)
    best = met.argmax(axis=1)
    gain = met.max(axis=1).sum() - met.trace()
    is_one_to_one = len(set(best.tolist())) == width
    return best.tolist() if is_one_to_one and gain > 3 * sqrt(len(columns)) else None
